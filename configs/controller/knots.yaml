_target_: evogym_search.Knots
repeat: 1  # steps for which each action is held
knots: 6  # poses in the one movement
moment: null  # of the movement, from 0 for the start to 1 for the end; null lets it evolve
mutation_rate: 0.1  # the odds that a mutation changes each number of a pose
