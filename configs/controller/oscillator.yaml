_target_: evogym_search.Oscillator
repeat: 1  # steps for which each action is held
gain: 2.0  # above 1, the wave dwells at both ends of the range
initial_frequency: 0.45  # radians a step
mutation_rate: 0.2  # the odds that a mutation changes each parameter
