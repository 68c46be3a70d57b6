# @package _global_
defaults:
  - override /recipe: finale

task:
  id: AreaMaximizer-v0
