# map_elites, by a body's height and by how far it moves the task's item.
defaults:
  - map_elites
  - _self_

descriptors: [height, {measure: item_x, bins: 32}, item_y]
