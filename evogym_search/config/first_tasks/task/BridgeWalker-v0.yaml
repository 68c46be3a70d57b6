# @package _global_
defaults:
  - override /recipe: stride

task:
  id: BridgeWalker-v0
population: 32  # moving terrain makes each step dear
