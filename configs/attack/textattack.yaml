name: textattack
