# @package _global_
defaults:
  - override /recipe: react

task:
  id: BidirectionalWalker-v0
