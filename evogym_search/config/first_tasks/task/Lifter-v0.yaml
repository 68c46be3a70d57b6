# @package _global_
defaults:
  - override /recipe: burst

task:
  id: Lifter-v0
