"""Requests to stop, which wait until the work in hand is saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

# SIGUSR2 is how submitit announces a time limit or a preemption.
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, name)
]


@contextmanager
def on_stop_signals(react: Callable[[int], None]) -> Iterator[None]:
    """Calls `react` with the signal's number. A second Ctrl-C acts at once."""
    if threading.current_thread() is not threading.main_thread():  # which alone may handle them
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)
        react(number)

    before = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextmanager
def stop_requests(also: Callable[[], bool] = lambda: False) -> Iterator[Callable[[], bool]]:
    """A test for whether a signal has come, or `also` holds.

    Afterwards each signal goes on to any earlier handler: submitit's requeues the job.
    """
    received: list[int] = []
    with on_stop_signals(received.append):
        yield lambda: bool(received) or also()
    for number in dict.fromkeys(received):
        handler = signal.getsignal(number)
        if callable(handler) and handler is not signal.default_int_handler:
            handler(number, None)
