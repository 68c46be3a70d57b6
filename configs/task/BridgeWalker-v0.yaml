# @package _global_
defaults:
  - override /recipe: steady

task:
  id: BridgeWalker-v0
