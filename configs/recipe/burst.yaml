# @package _global_
# One movement at the start, and then a pose.
defaults:
  - stride
  - override /controller: opening

population: 192
shortcuts:
  patience: 50
  least_gain: 0.03
