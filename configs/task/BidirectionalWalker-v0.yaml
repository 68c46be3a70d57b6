# @package _global_
defaults:
  - override /recipe: steady

task:
  id: BidirectionalWalker-v0
