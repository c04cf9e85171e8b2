name: textfooler
