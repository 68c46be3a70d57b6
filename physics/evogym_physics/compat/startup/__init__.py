"""`install` puts this folder on PYTHONPATH, so every Python started later runs its one module."""
