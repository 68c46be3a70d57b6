# @package _global_
defaults:
  - override /recipe: finale
  - override /body: auto

task:
  id: WingspanMazimizer-v0
