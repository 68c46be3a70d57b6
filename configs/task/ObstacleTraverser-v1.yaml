# @package _global_
defaults:
  - override /recipe: learn

task:
  id: ObstacleTraverser-v1
