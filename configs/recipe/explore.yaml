# @package _global_
# Keeps a gait for each thing that a robot can do to the item, even if it does not pay yet.
defaults:
  - steady
  - override /strategy: map_elites

strategy:
  descriptors: [height, {measure: item_x, bins: 32}, item_y]
polish:
  share: 0.3  # since an elite may owe its place to a lucky start
