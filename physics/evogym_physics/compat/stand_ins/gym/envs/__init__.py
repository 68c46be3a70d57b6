from .registration import make, register, registry, spec
