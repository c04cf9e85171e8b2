name: msp
