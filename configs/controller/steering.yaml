# Reflexes, of which the first turns a symmetric body round.
defaults:
  - reflexes
  - _self_

mirrors: true
initial_effect: 0.3
