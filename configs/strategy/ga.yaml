_target_: evogym_search.strategies.GeneticAlgorithm
survivor_share: 0.25  # survivors, as a share of the population
tournament: 3  # a parent is the best of this many survivors, drawn at random
body_mutation_share: 0.5  # the share of children with a mutated body
restart_after: 20  # generations without a gain of 1%; half as many again each time; null for never
