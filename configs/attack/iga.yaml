name: iga
