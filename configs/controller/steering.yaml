# Reflexes, whose first sense also turns a symmetric body round.
defaults:
  - reflexes
  - _self_

mirrors: true
initial_effect: 0.3
