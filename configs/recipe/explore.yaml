# @package _global_
# As learn, after a longer search that keeps a robot for each thing that it can do to the item.
defaults:
  - learn
  - override /body: hollow
  - override /strategy: item_map

shortcuts:  # an item may move slowly, and at first the wrong way
  patience: 100
  least_gain: 0.05
  step_cost: 0.0
  gap_cost: 3.0  # leaning on an item comes before dragging it
learner:
  patience: 150
race:
  share: 0.5
