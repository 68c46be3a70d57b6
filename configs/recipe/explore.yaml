# @package _global_
# Keeps a gait for each thing that a robot can do to the item, even if it does not pay yet.
defaults:
  - steady
  - override /strategy: item_map

shortcuts:
  patience: 80  # an item may move slowly
polish:
  share: 0.25  # since an elite may owe its place to a lucky start
