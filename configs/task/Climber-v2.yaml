# @package _global_
defaults:
  - override /recipe: steady
  - override /body: frame

task:
  id: Climber-v2
