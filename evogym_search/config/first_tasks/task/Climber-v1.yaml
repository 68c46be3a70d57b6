# @package _global_
defaults:
  - override /recipe: limbs

task:
  id: Climber-v1
population: 64  # moving terrain makes each step dear
