# @package _global_
defaults:
  - override /recipe: steady

task:
  id: Carrier-v1
