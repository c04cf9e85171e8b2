name: [textdefense, msp]
