# @package _global_
defaults:
  - override /recipe: gesture

task:
  id: Lifter-v0
