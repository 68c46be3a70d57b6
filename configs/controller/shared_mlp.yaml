_target_: evogym_search.SharedMlp
repeat: 3  # steps for which each action is held
hidden: 16
initial_frequency: 0.45  # of its clock, in radians a step
mutation_rate: 0.1  # the odds that a mutation changes each weight
mutation_std: 0.7  # as a share of the weights' first spread
