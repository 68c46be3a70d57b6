# @package _global_
defaults:
  - override /recipe: react

task:
  id: Pusher-v1
cases:
  starts: 1
