name: textshield
