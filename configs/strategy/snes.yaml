defaults:
  - evosax
  - _self_

algorithm: SNES
std: 0.4
