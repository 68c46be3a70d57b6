"""Requests to stop, which wait until the work in hand is saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

# How submitit announces a time limit or a preemption. Windows has no such signal.
_TIME_LIMIT = getattr(signal, "SIGUSR2", None)
_SIGNALS = [number for number in (signal.SIGINT, signal.SIGTERM, _TIME_LIMIT) if number]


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


class OutOfTime(KeyboardInterrupt):
    """The scheduler is about to end this process. All that `resume` needs has been saved."""


class StopRequests:
    """Call it to ask whether a signal has come, or `also` holds."""

    def __init__(self, also: Callable[[], bool], is_requeued: bool) -> None:
        self.received: list[int] = []
        self._also, self._is_requeued, self._is_saved = also, is_requeued, False

    def __call__(self) -> bool:
        return bool(self.received) or self._also()

    def receive(self, number: int) -> None:
        self.received.append(number)
        self._leave_if_due()

    def note_saved(self) -> None:
        """From here on, in a job that is requeued, the time limit's signal raises `OutOfTime`."""
        self._is_saved = True
        self._leave_if_due()

    def _leave_if_due(self) -> None:
        if self._is_requeued and self._is_saved and _TIME_LIMIT in self.received:
            raise OutOfTime


def _is_under_submitit() -> bool:
    handler = _TIME_LIMIT and signal.getsignal(_TIME_LIMIT)
    return str(getattr(handler, "__module__", "")).startswith("submitit.")


@contextmanager
def stop_requests(
    also: Callable[[], bool] = lambda: False, is_requeued: bool = False
) -> Iterator[StopRequests]:
    """Afterwards each signal goes on to any earlier handler: submitit's requeues the job."""
    requests = StopRequests(also, is_requeued or _is_under_submitit())
    try:
        with on_stop_signals(requests.receive):
            yield requests
    finally:
        for number in dict.fromkeys(requests.received):
            handler = signal.getsignal(number)
            if callable(handler) and handler is not signal.default_int_handler:
                handler(number, None)
