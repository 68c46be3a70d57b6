"""One world in NumPy, on the exact kernel. It compiles nothing, and it survives a fork."""
