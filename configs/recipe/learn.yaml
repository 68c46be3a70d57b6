# @package _global_
# A search for varied bodies with open-loop gaits. The best then learn, by PPO, to correct theirs.
defaults:
  - override /body: muscle
  - override /controller: body_policy
  - override /strategy: islands
  - override /learner: ppo

population: 128
patch_share: 0.8
shortcuts:
  patience: 60
  step_cost: 0.003
race:
  share: 0.85
  bodies: 4
