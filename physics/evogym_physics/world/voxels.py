"""The voxel codes, and the limits on how many voxels a body or a world may hold."""

EMPTY = 0
RIGID = 1
SOFT = 2
H_ACT = 3
V_ACT = 4
FIXED = 5
CONTRACTILE = 6

ACTUATOR_TYPES = frozenset({H_ACT, V_ACT, CONTRACTILE})
DYNAMIC_VOXEL_TYPES = frozenset({RIGID, SOFT, *ACTUATOR_TYPES})
STABLE_STATIC_TERRAIN_TYPES = frozenset({FIXED})
STABLE_WORLD_CELL_TYPES = frozenset({EMPTY, FIXED, *DYNAMIC_VOXEL_TYPES})
SLOPE_TYPES = frozenset(range(7, 31))

# Far above real use (bodies of 16 × 16, floors of 500 cells), and far below what fills memory.
MAX_BODY_SIDE = 64
MAX_WORLD_SIDE = 4096
MAX_WORLD_CELLS = 100_000
