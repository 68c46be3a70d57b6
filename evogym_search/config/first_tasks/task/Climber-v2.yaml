# @package _global_
defaults:
  - override /recipe: limbs

task:
  id: Climber-v2
