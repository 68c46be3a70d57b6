# @package _global_
# A search for varied bodies with open-loop gaits. The best then learn, by PPO, to correct theirs.
defaults:
  - steady
  - override /body: arch
  - override /controller: body_policy
  - override /learner: ppo

finish_bonus: 10.0  # its search is for lively bodies, and learning makes them sure
shortcuts:
  least_gain: 0.1
  step_cost: 0.003
learner:
  patience: 80
race:
  share: 0.8
  bodies: 4
