"""The packages that `install` makes importable as `evogym` and, for version 1, as `gym`."""
