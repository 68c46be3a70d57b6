# @package _global_
defaults:
  - override /recipe: course

task:
  id: ObstacleTraverser-v1
