# @package _global_
# Thousands of bodies a generation, with the task's own body and controller.
defaults:
  - override /strategy: many_islands

population: 2048
population_per_gpu: 16384
