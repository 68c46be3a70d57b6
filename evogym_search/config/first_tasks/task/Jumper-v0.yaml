# @package _global_
defaults:
  - override /recipe: finale

task:
  id: Jumper-v0
