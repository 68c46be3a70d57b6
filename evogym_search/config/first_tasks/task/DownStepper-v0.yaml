# @package _global_
defaults:
  - override /recipe: stride

task:
  id: DownStepper-v0
