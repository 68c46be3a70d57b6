# Stick figures; or fixed, if there is a robot=FILE.
defaults:
  - custom
  - _self_

_target_: evogym_search.bodies.auto
limbs: 5
mutation_rate: 0.06  # the odds that a mutation draws each of a limb's genes again
