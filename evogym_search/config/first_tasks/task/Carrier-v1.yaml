# @package _global_
defaults:
  - override /recipe: course
  - override /body: auto

task:
  id: Carrier-v1
population: 64
shortcuts:
  step_cost: 0.0
  share: 0.7  # it must also stay where it has arrived
