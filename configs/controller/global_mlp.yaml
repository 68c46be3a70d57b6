defaults:
  - shared_mlp
  - _self_

_target_: evogym_search.GlobalMlp
