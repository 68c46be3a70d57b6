_target_: evogym_search.strategies.CppnNeat
attempts: 50  # mutations to find a valid, new body, before a network is drawn anew

# The rest are neat-python's settings, under its names.
genome:
  num_hidden: 1
  initial_connection: partial_direct 0.5
  node_add_prob: 0.2
  node_delete_prob: 0.2
  conn_add_prob: 0.2
  conn_delete_prob: 0.2
  enabled_default: true
  enabled_mutate_rate: 0.01
  activation_default: random
  activation_options: sigmoid tanh sin gauss abs
  activation_mutate_rate: 0.1
  aggregation_default: sum
  aggregation_options: sum
  aggregation_mutate_rate: 0.0
  weight_init_mean: 0.0
  weight_init_stdev: 1.0
  weight_mutate_rate: 0.8
  weight_mutate_power: 0.5
  weight_replace_rate: 0.1
  weight_min_value: -30.0
  weight_max_value: 30.0
  bias_init_mean: 0.0
  bias_init_stdev: 1.0
  bias_mutate_rate: 0.7
  bias_mutate_power: 0.5
  bias_replace_rate: 0.1
  bias_min_value: -30.0
  bias_max_value: 30.0
  response_init_mean: 1.0
  response_init_stdev: 0.0
  response_mutate_rate: 0.0
  response_mutate_power: 0.0
  response_replace_rate: 0.0
  response_min_value: -30.0
  response_max_value: 30.0
  compatibility_disjoint_coefficient: 1.0
  compatibility_weight_coefficient: 0.6
species:
  compatibility_threshold: 3.0
stagnation:
  species_fitness_func: max
  max_stagnation: 20
  species_elitism: 1
reproduction:
  elitism: 1
  survival_threshold: 0.2
  min_species_size: 2
