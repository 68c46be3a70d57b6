_target_: evogym_search.Knots
repeat: 1  # steps for which each action is held
knots: 6  # poses in the one movement
mutation_rate: 0.1  # the odds that a mutation changes each number of a pose
