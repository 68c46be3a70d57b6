# Any evosax algorithm, as in strategy=evosax strategy.algorithm=DES.
_target_: evogym_search.strategies.Evosax
algorithm: ???
std: 0.5  # the first spread, where random genomes have 1
# The fewest cells, on average, in which a sample differs from the mean. 0 freezes the body.
body_changes: auto  # 0.5 for a population of 32, and 2 for 2,048
options: {}  # for its constructor
params: {}  # in place of its default parameters
