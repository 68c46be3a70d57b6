# EvoGym's constants. docs/reference/options.md says what they mean.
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
spring_stiffness_scale: 1.0  # of contractile cells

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
