defaults:
  - custom
  - _self_

_target_: evogym_search.DirectBody
empty_share: 0.25  # the odds that a drawn cell is empty
mutation_rate: 0.08  # the odds that a mutation draws a cell again
