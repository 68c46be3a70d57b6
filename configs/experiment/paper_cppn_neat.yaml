# @package _global_
# The EvoGym paper's CPPN-NEAT, with the same PPO for each body. It needs the `neat` extra.
defaults:
  - paper_ga
  - override /strategy: cppn_neat
