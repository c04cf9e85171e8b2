name: [restore, textdefense, msp]
