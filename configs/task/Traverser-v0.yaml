# @package _global_
defaults:
  - override /recipe: steady

task:
  id: Traverser-v0
