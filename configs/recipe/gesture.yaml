# @package _global_
# One movement at the start, and then a pose.
defaults:
  - steady
  - override /controller: opening

shortcuts:
  least_gain: 0.03
  share: 0.4  # a fall or a slip can come late
