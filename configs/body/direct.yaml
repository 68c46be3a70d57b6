_target_: evogym_search.bodies.DirectBody
grid: null  # [rows,columns]; by default the robot's, or the task's
palette: [rigid, soft, horizontal, vertical]  # contractile can be added
empty_share: 0.25  # the odds that a drawn cell is empty
mutation_rate: 0.08  # the odds that a mutation draws a cell again
