defaults:
  - config
  - _self_
  - override recipe: plain

jit_breeding: false  # nothing is bred

training:
  rounds: 12  # the first is random, and an ES does the rest
  samples: 16  # controllers for each body in a round
  algorithm: SNES  # evosax's name for it
  std: 0.5  # its first spread, where random controllers have 1
  batch: 128  # bodies trained and saved at once
  held_out: 4  # fresh starts for each body's best

hydra:
  help:
    template: |
      Trains a controller for each of many bodies, and writes one table. It resumes.

        evogym-search train-controllers BODIES [key=value ...]

      BODIES is a folder of body files, such as EvoGym's generation_N/structure; an .npy or .npz of
      shape (N, H, W); a text file of grids; or a run. These settings are as in a search: task,
      world, controller, physics, protocol, cases, fitness, seed and run_dir. These are its own:

        training.rounds     of tuning for each body
        training.samples    controllers for each body in a round
        training.algorithm  the evosax algorithm, and training.std its first spread
        training.batch      bodies trained and saved at once
        training.held_out   fresh starts for each body's best
