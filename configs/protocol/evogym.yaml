# @package _global_
# As in the papers: fitness is the reward, and the champion is the best single episode.
defaults:
  - default

guard: false
finish_bonus: 0.0
champion:
  finalists: 1
