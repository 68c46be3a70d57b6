"""One view of state for any backend: voxels, objects, and recorded episodes."""
