name: rde
