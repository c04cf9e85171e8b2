# standard, typos and disguise, and for a filter padding too.
name: default
