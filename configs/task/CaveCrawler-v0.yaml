# @package _global_
defaults:
  - override /recipe: steady

task:
  id: CaveCrawler-v0
