# @package _global_
defaults:
  - override /recipe: learn

task:
  id: Hurdler-v0
