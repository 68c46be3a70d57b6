# What body=FILE.py:Class chooses. Add its settings as +body.NAME=VALUE.
_target_: ???
grid: null  # [rows,columns]; by default the robot's, or the task's
palette: [rigid, soft, horizontal, vertical]  # contractile can be added
symmetric: false  # left and right
min_voxels: 1
max_voxels: null
