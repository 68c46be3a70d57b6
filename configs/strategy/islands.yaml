_target_: evogym_search.strategies.Islands
islands: 8  # lines that evolve apart at the start; at most one for every 16 robots
first_generation: 12  # its size, in populations
halve_every: 15  # generations, after which the worse half of the islands is given up
survivor_share: 0.125  # of each island's robots
body_mutation_share: 0.4  # the share of children with a mutated body
crossover_share: 0.2  # the share of children with a second parent
late_share: 0.6  # with controller=stages, the share that differ only late in their parent's episode
