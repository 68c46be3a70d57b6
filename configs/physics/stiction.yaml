# EvoGym's constants, with stiction on terrain and on the plane y = 0. It needs the JAX backend.
defaults:
  - evogym
  - _self_

stiction_enabled: true
static_friction_const: 0.5
terrain_stiction_stiffness: 20000.0
terrain_stiction_switch_speed: 0.12
ground_static_friction_const: 0.5
ground_stiction_stiffness: 20000.0
ground_stiction_switch_speed: 0.12
