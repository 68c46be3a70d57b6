defaults:
  - _self_
  - task: Walker-v0
  - body: auto
  - controller: oscillator
  - strategy: ga
  - physics: evogym
  - render: default
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task:
  file: null  # a Python file that defines `task`, in place of the id

seed: 0
population: 64  # robots evaluated in a generation

# A run stops at the first budget that it meets. With none given, it runs for two minutes.
generations: null
max_minutes: null
max_steps: null  # control steps over the whole run
target_reward: null

run_dir: null  # by default, a new folder in results/runs

robot: null  # a body file: evolve a controller for it, or with body=direct start from it
world: null  # a world file, in place of the task's terrain
spawn: null  # [x,y]: the cell of the body's lower left entry
episode_steps: null
reward: null  # walk, climb, jump, flip, expand, shrink, widen, heighten, carry, push or throw
item: null  # the object that carry, push and throw follow
allow_slopes: false  # whether the world file may hold slope cells, which are experimental

guard: true  # refuse episodes in which the robot sinks into another object
finish_bonus: 10.0  # added to a finisher's fitness, times the share of the time that it had left

backend: auto  # or native, or jax
precision: auto  # float64 on a CPU, else float32
log_individuals: true
checkpoint_seconds: 10

hydra:
  # The search makes its own folder, once it knows that nothing would be overwritten.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${sweep_folder:${run_dir},${now:%Y-%m-%d_%H-%M-%S}}
  help:
    app_name: evogym-search
    template: |
      Evolves voxel soft robots, body and controller together, on Evolution Gym's tasks.

        evogym-search                                 a walker, in two minutes
        evogym-search task=Carrier-v0 max_minutes=10  another task and budget
        evogym-search robot=my_robot.npz              a controller for your body
        evogym-search world=my_terrain.json           a robot for your terrain
        evogym-search -m seed=0,1,2                   a sweep
        evogym-search resume RUN [generations=N]      go on with a run
        evogym-search render RUN_OR_FILE [OUTPUT]     draw a champion, a robot or a world
        evogym-search list                            the tasks

      == Choices (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
