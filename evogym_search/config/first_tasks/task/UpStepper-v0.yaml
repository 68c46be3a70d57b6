# @package _global_
defaults:
  - override /recipe: course

task:
  id: UpStepper-v0
shortcuts:
  step_cost: 0.005  # a slow gait runs out of time on the stairs
