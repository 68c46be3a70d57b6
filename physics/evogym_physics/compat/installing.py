"""Making `import evogym` give our stand-in for it."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from evogym_physics.compat.startup import sitecustomize as startup
from evogym_physics.errors import InputError


def install(*, v1: bool = False) -> None:
    """From now on `import evogym` gives our simulator, here and in processes started from here.

    Call it before anything imports `evogym`. Calling it again does nothing.

    Args:
        v1: for scripts from before EvoGym 2.0. `import gym` then gives the old gym interface,
            and the benchmark's tasks add 1 to every action.
    """
    version = "1" if v1 else "2"
    if find_spec("gymnasium") is None:
        raise InputError('EvoGym\'s scripts need gymnasium: pip install "evogym-search[gym]"')
    for name in startup.NAMES[version]:
        if module := sys.modules.get(name):
            is_ours = startup.STAND_INS in Path(getattr(module, "__file__", None) or "").parents
            if not is_ours or os.environ.get(startup.VERSION_VARIABLE) != version:
                raise InputError(
                    f"another {name} is imported already. Call install() once, before any"
                    f" `import {name}`; in a notebook, restart the kernel first."
                )
    os.environ[startup.VERSION_VARIABLE] = version
    folder, path = str(Path(startup.__file__).parent), os.environ.get("PYTHONPATH")
    if folder not in (path or "").split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, path]))
    if startup.StandInFinder not in sys.meta_path:
        sys.meta_path.insert(0, startup.StandInFinder)
