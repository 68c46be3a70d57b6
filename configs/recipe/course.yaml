# @package _global_
# A bounding gait, and then a way over each obstacle in turn.
defaults:
  - stride
  - override /body: muscle
  - override /controller: stages

population: 128
shortcuts:
  patience: 50
  step_cost: 0.003
