name: standard
