defaults:
  - evosax
  - _self_

algorithm: Sep_CMA_ES
std: 0.4
