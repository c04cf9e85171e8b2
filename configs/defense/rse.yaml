name: rse
