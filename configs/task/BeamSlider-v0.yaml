# @package _global_
defaults:
  - override /recipe: explore

task:
  id: BeamSlider-v0
