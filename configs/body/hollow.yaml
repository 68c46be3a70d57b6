# Actuators round a hollow, as in an arch or a cup; or fixed, if there is a robot=FILE.
defaults:
  - muscle
  - _self_

empty_share: 0.05
hollow: [below, above, left, right]  # the sides to which it may open
