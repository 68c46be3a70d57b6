# @package _global_
# The strategies at equal budgets: evogym-search -m experiment=strategies
defaults:
  - override /recipe: plain

max_steps: 750000
precision: float64
hydra:
  sweeper:
    params:
      seed: 0,1,2
      task: Walker-v0,Carrier-v0,UpStepper-v0,Jumper-v0
      strategy: random,ga,afpo,map_elites,two_level,cma_es,sep_cma_es,snes,open_es,pgpe
