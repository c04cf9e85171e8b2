name: pruthi
