defaults:
  - evosax
  - _self_

algorithm: CMA_ES
std: 0.4
