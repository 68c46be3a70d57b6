# For a fitness with several objectives.
defaults:
  - afpo
  - _self_

age: false
survivor_share: 1.0
tournament: 2
