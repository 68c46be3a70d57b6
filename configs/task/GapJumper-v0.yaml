# @package _global_
defaults:
  - override /recipe: learn

task:
  id: GapJumper-v0
