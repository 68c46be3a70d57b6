# @package _global_
defaults:
  - override /recipe: fling

task:
  id: AreaMinimizer-v0
