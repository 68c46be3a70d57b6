"""When a run stops."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from evogym_search.config import Config
from evogym_search.run.state import SearchState


def shares_used(config: Config, state: SearchState) -> dict[str, float]:
    """How much of each budget is spent, where 1 is all of it."""
    used = {
        "generations": state.generations,
        "max_minutes": state.seconds / 60,
        "max_steps": state.env_steps,
    }
    limits = {name: getattr(config, name) for name in used}
    return {
        name: used[name] / limit if limit > 0 else 1.0
        for name, limit in limits.items()
        if limit is not None
    }


def budget_met(config: Config, state: SearchState) -> str | None:
    """The key of a budget that is met. Every run gets at least one generation."""
    if state.generations == 0:
        return None
    if config.target_reward is not None and state.best.reward >= config.target_reward:
        return "target_reward"
    return next((name for name, share in shares_used(config, state).items() if share >= 1), None)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM sets the event, so that the generation can end. A second acts at once."""
    requested = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def request(number: int, frame: FrameType | None) -> None:
        requested.set()
        restore()

    if not is_main:  # only the main thread may handle signals
        yield requested
        return
    for number in before:
        signal.signal(number, request)
    try:
        yield requested
    finally:
        restore()
