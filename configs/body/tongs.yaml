# As frame, with a right half that mirrors the left.
defaults:
  - frame
  - _self_

symmetric: true
