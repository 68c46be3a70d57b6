# @package _global_
# As in the papers: fitness is the reward of the whole, exact episode, and the best one wins.
defaults:
  - default

guard: false
finish_bonus: 0.0
cases:
  starts: 1
  jitter: null
  noise: 0.0
shortcuts:
  patience: null
  step_cost: 0.0
  gap_cost: 0.0
  last_steps: null
  share: 1.0
champion:
  finalists: 1
