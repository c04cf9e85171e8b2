defaults:
  - attack: natural
  - common
  - _self_
