# @package _global_
defaults:
  - override /recipe: explore

task:
  id: BeamToppler-v0
