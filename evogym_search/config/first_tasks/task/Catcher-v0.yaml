# @package _global_
defaults:
  - override /recipe: react

task:
  id: Catcher-v0
shortcuts:
  patience: null  # the box takes long to fall
