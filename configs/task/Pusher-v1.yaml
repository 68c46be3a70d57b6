# @package _global_
defaults:
  - override /recipe: steady

task:
  id: Pusher-v1
