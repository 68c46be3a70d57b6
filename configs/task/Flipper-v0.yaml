# @package _global_
defaults:
  - override /recipe: learn
  - override /body: frame

task:
  id: Flipper-v0
