# @package _global_
defaults:
  - override /recipe: fling

task:
  id: AreaMaximizer-v0
