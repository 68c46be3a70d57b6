# @package _global_
# The controllers at equal budgets: evogym-search -m experiment=controllers
defaults:
  - override /recipe: plain

max_steps: 200000
population: 32
precision: float64  # as in the published table
hydra:
  sweeper:
    params:
      seed: 0,1,2
      task: Walker-v0,Carrier-v0,UpStepper-v0,Jumper-v0
      controller: oscillator,knots,shared_mlp,global_mlp
