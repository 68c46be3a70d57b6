# @package _global_
defaults:
  - override /recipe: stride

task:
  id: Pusher-v0
