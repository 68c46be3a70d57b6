_target_: evogym_search.Oscillator
gain: 2.0  # above 1, the wave dwells at both ends of the range
initial_frequency: 0.45  # radians a step
mutation_rate: 0.2  # the odds that a mutation changes each parameter
phase_std: 0.7
bias_std: 0.4
frequency_std: 0.15  # of its logarithm
