defaults:
  - _self_
  - body: auto
  - controller: oscillator
  - strategy: ga
  - learner: null
  - physics: evogym
  - render: default
  - recipe: walk  # after the parts, which it chooses
  - task: Walker-v0  # which chooses a recipe
  - protocol: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task:
  file: null  # a Python file that defines `task`, in place of the id

seed: 0
population: 64  # robots evaluated in a generation
population_per_gpu: null  # on GPUs, so many for each, in place of population
patch_share: 0.0  # of draws and mutations that treat a patch of cells alike
jit_breeding: true  # on the device; false breeds in NumPy, which a short run need not compile

# A run stops at the first budget that it meets. With none given, it runs for two minutes.
generations: null
max_minutes: null
max_steps: null  # control steps over the whole run
max_episodes: null
max_bodies: null  # distinct ones
target_reward: null

run_dir: null  # by default, a new folder in results/runs

robot: null  # a body file: evolve a controller for it, or with body=direct start from it
start_from: null  # a run, a sweep, a file or folder of bodies, or [a,b], as the first generation
founders:  # which of those robots
  count: null  # all of them
  pick: best  # or varied
inherit_controllers: true  # whether their controllers come too, if they have any
world: null  # a world file, in place of the task's terrain
spawn: null  # [x,y]: the cell of the body's lower left entry
episode_steps: null
reward: null  # walk, climb, jump, flip, expand, shrink, widen, heighten, carry, push or throw
item: null  # the object that carry, push and throw follow
allow_slopes: false  # whether the world file may hold slope cells, which are experimental

finish_bonus: 10.0  # added to a finisher's fitness, times the share of the time that it had left
fitness: null  # FILE.py:function, from the measures of an episode to one or more objectives
valid: null  # FILE.py:function, from a body to whether it is allowed

cases:  # the episodes that every robot of a generation faces
  starts: 1  # each with its own jitter, and its own draw of a random task
  jitter: null  # of the spawn, in world units; by default 0.001 with several starts, else 0
  noise: 0.0  # the most by which each start changes gravity, as a share of it
  mirror: false  # whether each is also run in the mirrored world
  bodies: null  # a file or folder of bodies, all of which each controller drives
  source: null  # FILE.py:function, from (generation, rng) to a list of Case
  reducer: mean  # or min, or sum

shortcuts:  # cheaper episodes for the search; champions are always scored in full
  patience: null  # ends an episode when so many steps pass before its return has risen ...
  least_gain: 0.1  # ... by this much
  step_cost: 0.0  # taken off the fitness for each step, so that of two that stall the faster wins
  gap_cost: 0.0  # ... and for each unit in x between robot and item at the end, which draws it there
  last_steps: null  # plays only the end of the episode, from the usual start
  share: 1.0  # of the budget, after which episodes are played in full

polish:  # tunes the controllers of the best bodies at the end
  share: 0.0  # of the budget
  bodies: 4
  algorithm: SNES
  std: 0.1

race:  # with a learner: only the search's best bodies learn, at the end, and the worse drop out
  share: 0.0  # of the budget. With 0, every robot of every generation learns
  bodies: 8
  alone: 0.5  # the last share of the race, which is all the winner's

backend: auto  # or native, or jax
precision: auto  # or fast, float64 or float32. On a CPU, auto is fast where that is faster
distributed:  # one population on several hosts
  slurm: false  # takes the addresses from srun
  coordinator: null  # or give process 0's HOST:PORT, and the next two
  processes: null
  process: null

log_individuals: true
keep_controllers: last  # the last population's; or also each generation's best, or all
tensorboard: false
pictures: true  # champion.gif and fitness.png
checkpoint_seconds: 10

hydra:
  # The search makes its own folder, once it knows that nothing would be overwritten.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: results/runs/sweep_${now:%Y-%m-%d_%H-%M-%S}
  help:
    app_name: evogym-search
    template: |
      Evolves voxel soft robots, body and controller together, on Evolution Gym's tasks.

        evogym-search                                   a walker, in two minutes
        evogym-search task=Carrier-v0 max_minutes=10    another task and budget
        evogym-search recipe=plain strategy=map_elites controller=shared_mlp body=cppn
        evogym-search recipe=learn max_minutes=10       a robot that senses, and holds from moved starts
        evogym-search experiment=thousands              2,048 bodies a generation, or more on a GPU
        evogym-search robot=my_robot.npz                a controller for your body
        evogym-search world=my_terrain.json             a robot for your terrain
        evogym-search -m seed=0,1,2                     a sweep; with hydra/launcher=joblib, in parallel
        evogym-search resume RUN_OR_SWEEP [generations=N]
        evogym-search report RUN_OR_SWEEP...            one HTML page; with --figures FOLDER, for a paper
        evogym-search evaluate RUN [task=ID]            held-out scores
        evogym-search export RUN                        the champion as EvoGym's files
        evogym-search import-policy WEIGHTS OUTPUT      a Stable-Baselines3 policy as a champion
        evogym-search render RUN_OR_FILE [OUTPUT]       draw a champion, a robot or a world
        evogym-search train-controllers BODIES          a controller for each of many bodies
        evogym-search studio [FOLDER]                   draw, try and explore, in a browser
        evogym-search list                              the tasks

      == Choices (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
