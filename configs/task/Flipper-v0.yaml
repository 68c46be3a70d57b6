# @package _global_
defaults:
  - override /recipe: steady

task:
  id: Flipper-v0
