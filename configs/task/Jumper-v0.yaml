# @package _global_
defaults:
  - override /recipe: fling

task:
  id: Jumper-v0
