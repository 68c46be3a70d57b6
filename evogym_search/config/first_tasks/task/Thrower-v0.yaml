# @package _global_
defaults:
  - override /recipe: burst

task:
  id: Thrower-v0
