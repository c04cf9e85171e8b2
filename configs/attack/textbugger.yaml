name: textbugger
