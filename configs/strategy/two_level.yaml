_target_: evogym_search.strategies.TwoLevel
inheritance: lamarckian  # or darwinian, or none
rounds: 3  # of tuning before a body is judged; each is one generation of the run
samples: 8  # controllers for each body in a round
algorithm: SNES  # evosax's name for it
std: 0.25
survivors: 6
tournament: 3
body_mutation_share: 0.75  # the others only get more tuning
