defaults:
  - data: null  # the data that the checkpoint was trained on
  - attack: pwws
  - common
  - _self_
