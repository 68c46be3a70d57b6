# @package _global_
defaults:
  - override /recipe: react
  - override /body: symmetric
  - override /controller: steering

task:
  id: BidirectionalWalker-v0
