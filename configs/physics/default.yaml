# default_physics_constants(): the heavier contact damping that jax-evogym documents.
defaults:
  - evogym
  - _self_

collision_vel_damping: 2030.0
ground_vel_damping: 5238.0
