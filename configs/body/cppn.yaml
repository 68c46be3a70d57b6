defaults:
  - custom
  - _self_

_target_: evogym_search.CppnBody
hidden: 8  # nodes in each of two layers
mutation_rate: 0.1  # the odds that a mutation changes each weight
mutation_std: 0.5
