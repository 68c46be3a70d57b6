# As in the code of the EvoGym paper (Bhatia et al. 2021), version 1.0.
defaults:
  - ppo
  - _self_

steps: 512512  # 1,001 updates
inherit: none
envs: 4
decisions: 128
epochs: 4
minibatch: 128
rate: 2.5e-4
final_rate: 0.0
decay_steps: 10000000
clip: 0.1
clip_value: true
value_weight: 0.5
entropy_weight: 0.01
discount: 0.99
gae_lambda: 0.95
bootstrap: false
daring: 0.0
initial_log_std: 0.0
final_log_std: null
output_gain: 1.0
jitter: 0.0
log_every: 50
keep_best: true
