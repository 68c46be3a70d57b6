# @package _global_
defaults:
  - override /recipe: course

task:
  id: Traverser-v0
population: 32  # moving terrain makes each step dear
