defaults:
  - oscillator
  - _self_

_target_: evogym_search.Reflexes
reflexes: 3
mirrors: false  # whether the sign of the first sense swaps the actions of left and right
initial_effect: 1.0  # of a reflex, where the oscillator's own swing is `gain`
