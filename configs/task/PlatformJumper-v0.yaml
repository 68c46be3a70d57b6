# @package _global_
defaults:
  - override /recipe: learn

task:
  id: PlatformJumper-v0
