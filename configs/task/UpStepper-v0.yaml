# @package _global_
defaults:
  - override /recipe: learn

task:
  id: UpStepper-v0
