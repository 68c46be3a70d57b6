# @package _global_
defaults:
  - override /recipe: stride

task:
  id: Carrier-v0
