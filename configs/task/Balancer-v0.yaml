# @package _global_
defaults:
  - override /recipe: gesture

task:
  id: Balancer-v0
