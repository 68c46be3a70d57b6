# @package _global_
defaults:
  - override /recipe: course

task:
  id: Balancer-v1
shortcuts:
  patience: 100
  least_gain: 0.03
  step_cost: 0.0
