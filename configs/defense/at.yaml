name: at
