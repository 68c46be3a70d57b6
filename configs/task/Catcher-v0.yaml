# @package _global_
defaults:
  - override /recipe: steady
  - override /controller: reflexes

task:
  id: Catcher-v0
population: 64
cases:
  starts: 2
shortcuts:
  patience: null  # the box takes long to fall
