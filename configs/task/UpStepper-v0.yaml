# @package _global_
defaults:
  - override /recipe: course

task:
  id: UpStepper-v0
