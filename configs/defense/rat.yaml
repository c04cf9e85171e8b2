name: rat
