"""The team kernel on a CUDA GPU: compiling it, loading it and checking it."""


class GpuError(Exception):
    """The kernel cannot serve on this GPU. The message is the reason, for a user."""
