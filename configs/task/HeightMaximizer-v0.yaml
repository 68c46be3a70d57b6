# @package _global_
defaults:
  - override /recipe: fling

task:
  id: HeightMaximizer-v0
