# @package _global_
defaults:
  - override /recipe: fling
  - override /body: auto

task:
  id: WingspanMazimizer-v0
