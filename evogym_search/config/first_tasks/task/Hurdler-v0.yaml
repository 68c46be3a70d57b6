# @package _global_
defaults:
  - override /recipe: course

task:
  id: Hurdler-v0
