"""The two wrappers that EvoGym's scripts use."""

from typing import Any

from .clip_action import ClipAction
from .time_limit import TimeLimit


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"the stand-in for the old gym has the wrappers TimeLimit and ClipAction, and no {name!r}."
        " Write it on gym.Wrapper, or use gymnasium.wrappers in a script that runs without --v1."
    )
