# @package _global_
defaults:
  - override /recipe: course

task:
  id: BeamToppler-v0
population: 64
shortcuts:  # the beam moves slowly
  patience: 80
  step_cost: 0.0
