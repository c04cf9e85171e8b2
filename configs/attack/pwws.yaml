name: pwws
