"""Voxels, objects, worlds and their files. NumPy only."""
