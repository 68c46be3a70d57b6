"""What `import *` takes from a module. Scripts get even `np` and `random` that way from EvoGym."""

import inspect
import math
from typing import Any

_OTHERS = """
    BASELINE_ENV_NAMES VOXEL_TYPES Any Dict List Optional Set Tuple error gym json math np os random
    register seeding spaces time
""".split()  # noqa: SIM905


def _is_evogyms(value: Any) -> bool:
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    return home.startswith("evogym.") and "._" not in home


def exports(namespace: dict[str, Any]) -> list[str]:
    """EvoGym's names, and none of our own, which could replace a script's."""
    return [
        name
        for name, value in namespace.items()
        if not name.startswith("_")
        and (name in _OTHERS or name in vars(math) or _is_evogyms(value))
    ]
