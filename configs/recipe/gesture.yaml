# @package _global_
# One movement at the start, and then a pose.
defaults:
  - steady
  - override /controller: opening

population: 256  # few new robots get a hold of anything
shortcuts:
  least_gain: 0.03
  share: 0.6  # a fall or a slip can come late
