# @package _global_
defaults:
  - evosax@strategy
  - _self_

population: 32
strategy:
  algorithm: PGPE
  std: 0.3
  options:
    optimizer:
      _target_: optax.adam
      b1: 0.5
      learning_rate:
        _target_: optax.exponential_decay
        init_value: 0.15
        transition_steps: 100  # generations
        decay_rate: 0.5
        end_value: 0.03
