# @package _global_
defaults:
  - override /recipe: gesture
  - override /body: tongs
  - override /controller: pinch

task:
  id: Lifter-v0
