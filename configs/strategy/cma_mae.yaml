_target_: evogym_search.strategies.CmaMae
descriptors: [actuators, passive]  # as for map_elites
bins: 8
qd_floor: null  # also where the thresholds start
emitters: 8  # at most one for every 16 robots
algorithm: Sep_CMA_ES  # evosax's name for each emitter's
std: 0.4
body_changes: auto  # as for strategy=evosax, by the robots that each emitter has
learning_rate: 0.01  # how fast a cell's threshold follows those that pass it
