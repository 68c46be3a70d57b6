# @package _global_
defaults:
  - override /recipe: finale

task:
  id: HeightMaximizer-v0
