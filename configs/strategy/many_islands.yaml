# Islands for thousands of robots a generation, and so for fewer generations.
defaults:
  - islands
  - _self_

islands: 32
first_generation: 1
halve_every: 4
