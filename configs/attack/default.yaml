name: [guided, pwws, random]
