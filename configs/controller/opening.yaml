# A movement that begins with the episode.
defaults:
  - knots
  - _self_

moment: 0.0
