# A movement that ends with the episode.
defaults:
  - knots
  - _self_

knots: 4
moment: 1.0
