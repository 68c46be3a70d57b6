# @package _global_
guard: true  # refuse episodes in which the robot sinks into another object ...
max_sink_depth: 0.02  # ... deeper than this. A voxel is 0.1 wide
champion:
  finalists: 8  # the best few, among which fresh episodes choose
  starts: 8  # for each of them
  held_out: 16  # more fresh starts, which only score the champion
