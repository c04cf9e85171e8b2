name: textdefense
