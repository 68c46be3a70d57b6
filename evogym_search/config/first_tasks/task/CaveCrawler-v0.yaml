# @package _global_
defaults:
  - override /recipe: course

task:
  id: CaveCrawler-v0
population: 64  # moving terrain makes each step dear
