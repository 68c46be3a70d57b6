defaults:
  - oscillator
  - _self_

_target_: evogym_search.Stages
initial_frequency: 0.35
stage_steps: 20
