# Age-fitness Pareto selection.
_target_: evogym_search.strategies.Pareto
age: true  # whether youth is an objective
newcomer_share: 0.06  # random robots in each generation
survivor_share: 0.5
tournament: 3
body_mutation_share: 0.5  # the share of children with a mutated body
