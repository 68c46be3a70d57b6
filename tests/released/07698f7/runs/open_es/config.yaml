format_version: 1
task:
  id: Walker-v0
  file: null
seed: 0
population: 8
patch_share: 0.8
generations: 3
max_minutes: null
max_steps: null
max_episodes: null
max_bodies: null
target_reward: null
run_dir: runs/open_es
robot: null
start_from: null
inherit_controllers: true
world: null
spawn: null
episode_steps: 40
reward: null
item: null
allow_slopes: false
guard: true
finish_bonus: 10.0
fitness: null
valid: null
cases:
  starts: 1
  jitter: null
  noise: 0.0
  mirror: false
  bodies: null
  source: null
  reducer: mean
shortcuts:
  patience: null
  least_gain: 0.1
  step_cost: 0.0
  last_steps: null
  share: 1.0
champion:
  finalists: 8
  starts: 2
  held_out: 3
polish:
  share: 0.0
  bodies: 4
  algorithm: SNES
  std: 0.1
backend: auto
precision: float64
distributed:
  slurm: false
  coordinator: null
  processes: null
  process: null
log_individuals: true
tensorboard: false
pictures: false
checkpoint_seconds: 0.0
body:
  _target_: evogym_search.bodies.auto
  grid: null
  palette:
  - rigid
  - soft
  - horizontal
  - vertical
  symmetric: false
  min_voxels: 1
  max_voxels: null
  empty_share: 0.25
  mutation_rate: 0.08
controller:
  _target_: evogym_search.Oscillator
  repeat: 1
  gain: 2.0
  initial_frequency: 0.45
  mutation_rate: 0.2
strategy:
  _target_: evogym_search.strategies.Evosax
  algorithm: Open_ES
  std: 0.4
  options:
    optimizer:
      _target_: optax.adam
      b1: 0.5
      learning_rate:
        _target_: optax.exponential_decay
        init_value: 0.15
        transition_steps: 100
        decay_rate: 0.5
        end_value: 0.03
    std_schedule:
      _target_: optax.exponential_decay
      init_value: 0.4
      transition_steps: 100
      decay_rate: 0.5
      end_value: 0.05
  params: {}
physics:
  dt: 0.0001
  gravity: 110.0
  viscous_drag: 0.1
  collision_const_ground: 14000000.0
  collision_const_obj: 2100000.0
  collision_vel_damping: 140.0
  ground_vel_damping: 0.0
  collision_base_dist: 0.005
  dynamic_friction_const: 0.2
  friction_const: 1200.0
  ground_friction_const: 10.0
  actuator_convergence: 0.006
  length_limit_strain: 0.25
  length_limit_gain: 0.4
  rigid_limit_strain: 0.03
  rigid_limit_gain: 0.25
  integrator: 0
  stiction_enabled: false
  static_friction_const: 0.0
  terrain_stiction_scope: 0
  terrain_stiction_stiffness: 0.0
  terrain_stiction_switch_speed: 0.0
  floor_static_friction_const: 0.0
  floor_stiction_stiffness: 0.0
  floor_stiction_switch_speed: 0.0
  ground_static_friction_const: 0.0
  ground_stiction_stiffness: 0.0
  ground_stiction_switch_speed: 0.0
  friction_model: 0
  anchor_stiffness: 50000.0
  deformation_stiffness: 50000.0
  deformation_damping: 500.0
  deformation_decay: 0.95
  deformation_normal_bleed: 0.98
  breakaway_threshold: 0.0
  friction_constraint_mode: 0
  friction_anchor_stiffness: 50000.0
  friction_anchor_correction: 1.0
  friction_anchor_persist_substeps: 10
render:
  width: 600
  height: 300
  fps: 50
  real_time: true
  frame_skip: 7
  show_grid: false
  show_edges: true
  dynamic_actuator_colors: true
  camera_padding: 0.3
  viewport_width: 4.0
  camera_mode: fit_robot
  camera_smoothing: 0.18
  supersample: 2
  grid_major_every: 5
  show_minor_grid: false
  edge_width_px: 2
  target_frames: null
  sim_time_per_step: null
  max_colors: 256
  optimize: false
  dither: true
choices:
  body: auto
  controller: oscillator
  strategy: open_es
  recipe: walk
  task: Walker-v0
  physics: evogym
  render: default
  protocol: default
code_sha256: null
inputs_sha256: null
started_with: {}
