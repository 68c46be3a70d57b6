# @package _global_
defaults:
  - override /recipe: gesture

task:
  id: Thrower-v0
