# @package _global_
defaults:
  - override /recipe: explore

task:
  id: Pusher-v1
