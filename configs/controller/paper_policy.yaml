# The network of the EvoGym paper (Bhatia et al. 2021).
defaults:
  - body_policy
  - _self_

repeat: 1
observation: evogym
gait: false
clock: false
action_offset: 1.0
action_scale: 1.0
