"""From voxels to arrays: the object builder, the dense grid, and the tables that both yield."""
