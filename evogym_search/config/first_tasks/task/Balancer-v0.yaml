# @package _global_
defaults:
  - override /recipe: burst

task:
  id: Balancer-v0
population: 128
shortcuts:
  patience: 250  # a fall can come late
