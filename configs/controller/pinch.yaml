# An opening of three poses, whose right half mirrors the left.
defaults:
  - opening
  - _self_

knots: 3
symmetric: true
