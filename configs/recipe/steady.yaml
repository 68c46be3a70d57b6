# @package _global_
# One steady gait, from a start that moves in every generation.
defaults:
  - override /body: hollow
  - override /strategy: islands

population: 128
patch_share: 0.8
finish_bonus: 2.0  # with more, a fast gait that sometimes fails beats a sure one
cases:
  jitter: 0.001
shortcuts:
  patience: 60
  least_gain: 0.05
  share: 0.7  # it must also stay where it has arrived
