# @package _global_
defaults:
  - override /recipe: steady

task:
  id: Catcher-v0
