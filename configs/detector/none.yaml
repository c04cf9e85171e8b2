name: []
