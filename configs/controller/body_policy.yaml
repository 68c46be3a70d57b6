# action = action_offset + action_scale · (gait + network). A learner trains the network.
defaults:
  - oscillator  # the gait
  - _self_

_target_: evogym_search.BodyPolicy
initial_frequency: 0.35
repeat: 4
hidden: [64, 64]
activation: tanh  # or relu
observation: voxels  # or evogym
normalise: true  # the inputs, by their running mean and variance
gait: true
clock: true  # whether it senses the gait's phase, and the share of the episode that has passed
action_offset: 1.1
action_scale: 0.5
