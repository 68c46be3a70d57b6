# @package _global_
defaults:
  - evosax@strategy
  - _self_

population: 16
strategy:
  algorithm: Sep_CMA_ES
  std: 0.4
