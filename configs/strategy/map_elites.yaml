_target_: evogym_search.strategies.MapElites
# voxels, actuators, passive, rigid, soft, width, height, contact, stroke, item_x, item_y,
# or {measure: FILE.py:function, low: 0, high: 1, bins: 8}
descriptors: [actuators, passive]
bins: 8
tournament: 4  # a parent is the best of this many elites; with 1, all are equally likely
body_mutation_share: 0.5  # the share of children with a mutated body
qd_floor: null  # the QD score sums the elites' fitness above this; null is 0, or the first's worst
