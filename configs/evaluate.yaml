defaults:
  - data: null  # the data that the checkpoint was trained on
  - attack: default
  - detector: default
  - logger: csv
  - common
  - _self_
