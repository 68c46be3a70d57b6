_target_: evogym_search.strategies.CmaMae
descriptors: [actuators, passive]  # as for map_elites
bins: 8
qd_floor: null  # also where the thresholds start
emitters: 8  # at most one for every 16 robots
algorithm: Sep_CMA_ES  # evosax's name for each emitter's
std: 0.4
body_changes: 1.5  # the fewest cells, on average, in which a sample differs from its emitter's mean
learning_rate: 0.05  # how fast a cell's threshold follows those that pass it
