# @package _global_
defaults:
  - override /recipe: course

task:
  id: PlatformJumper-v0
