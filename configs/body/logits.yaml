defaults:
  - custom
  - _self_

_target_: evogym_search.LogitBody
mutation_rate: 0.1  # the odds that a mutation changes each logit
mutation_std: 1.0
