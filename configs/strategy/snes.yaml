# @package _global_
defaults:
  - evosax@strategy
  - _self_

population: 16
strategy:
  algorithm: SNES
  std: 0.4
