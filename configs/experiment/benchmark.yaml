# @package _global_
# The most that a run of results/benchmark may use. scripts/evolve_champions.py runs it.
max_minutes: 10
log_individuals: false
checkpoint_seconds: 30
render:
  width: 320
  height: 180
  viewport_width: 2.4
  target_frames: 100
  fps: 25
  max_colors: 32
  dither: false
  edge_width_px: 1
