# @package _global_
defaults:
  - override /controller: knots  # one well-timed jump, not a rhythm

task:
  id: Jumper-v0
