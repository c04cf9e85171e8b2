name: charmer
