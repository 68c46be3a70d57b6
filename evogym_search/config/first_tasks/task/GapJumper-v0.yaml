# @package _global_
defaults:
  - override /recipe: course

task:
  id: GapJumper-v0
