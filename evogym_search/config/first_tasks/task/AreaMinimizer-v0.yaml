# @package _global_
defaults:
  - override /recipe: finale

task:
  id: AreaMinimizer-v0
