# fixed if there is a robot=FILE, else direct
defaults:
  - direct
  - _self_

_target_: evogym_search.bodies.auto
