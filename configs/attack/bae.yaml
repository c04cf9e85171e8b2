name: bae
