# @package _global_
defaults:
  - override /recipe: limbs
  - override /controller: reflexes  # it must push at the right angle

task:
  id: Flipper-v0
shortcuts:
  patience: 50
  least_gain: 0.7  # radians
