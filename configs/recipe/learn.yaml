# @package _global_
# A search for varied bodies with open-loop gaits. The best then learn, by PPO, to correct theirs.
defaults:
  - override /controller: body_policy
  - override /strategy: islands
  - override /learner: ppo

population: 128
patch_share: 0.8
cases:
  jitter: 0.001
shortcuts:
  patience: 60
race:
  share: 0.75
