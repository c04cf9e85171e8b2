name: a2t
