# @package _global_
defaults:
  - override /recipe: learn

task:
  id: DownStepper-v0
