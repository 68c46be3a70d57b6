# @package _global_
defaults:
  - override /recipe: steady
  - override /body: symmetric
  - override /controller: steering

task:
  id: BidirectionalWalker-v0
