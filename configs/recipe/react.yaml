# @package _global_
# A gait that what the robot senses can change, tried on several draws of the task.
defaults:
  - stride
  - override /controller: reflexes

cases:
  starts: 2
shortcuts:
  patience: 80
