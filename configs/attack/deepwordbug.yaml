name: deepwordbug
