defaults:
  - detector: null  # the first that the checkpoint holds
  - common
  - _self_
