name: fgws
