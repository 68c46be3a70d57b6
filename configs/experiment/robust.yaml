# @package _global_
# A gait that owes nothing to luck: every robot faces two jittered starts and their mirror images.
max_minutes: 10
cases:
  starts: 2
  mirror: true
polish:
  share: 0.15
