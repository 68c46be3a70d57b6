# @package _global_
# The EvoGym paper's genetic algorithm, with PPO for each body (Bhatia et al. 2021).
defaults:
  - override /body: direct
  - override /controller: paper_policy
  - override /strategy: paper_ga
  - override /learner: paper_ppo
  - override /recipe: plain
  - override /protocol: evogym

population: 25
max_bodies: 250  # the paper has 250, 500 or 750, by task
keep_controllers: all
checkpoint_seconds: 60
body:
  empty_share: 0.42857142857142855  # 3/7
  mutation_rate: 0.1
