# As auto, with a right half that mirrors the left.
defaults:
  - auto
  - _self_

symmetric: true
