# Any evosax algorithm, as in strategy=evosax strategy.algorithm=DES.
_target_: evogym_search.strategies.Evosax
algorithm: ???
std: 0.5  # the first spread, where random genomes have 1
body_changes: 1.5  # the fewest cells, on average, in which a sample differs from the mean; 0 freezes
options: {}  # for its constructor
params: {}  # in place of its default parameters
