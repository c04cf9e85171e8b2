defaults:
  - data: null  # the data that the checkpoint was trained on
  - detector: restore
  - common
  - _self_
