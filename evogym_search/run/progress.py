"""A progress bar on a terminal, and plain lines anywhere else."""

import sys

from tqdm import tqdm

from evogym_search.config import Config
from evogym_search.run.budget import shares_used
from evogym_search.run.state import SearchState

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._first: tuple[float, int, dict[str, float]] | None = None
        self._last_line_at = float("-inf")
        self._bar = tqdm(
            desc="compiling",
            total=1.0,
            bar_format="{percentage:3.0f}% |{bar}| {desc}",
            dynamic_ncols=True,
            disable=not sys.stderr.isatty(),
        )

    def show(self, state: SearchState) -> None:
        text = f"generation {state.generations}, best reward {state.best_reward:.2f}"
        text += self._pace(state)
        if not self._bar.disable:
            self._bar.n = min(1.0, max(shares_used(self._config, state).values(), default=0))
            self._bar.set_description_str(text)
        elif state.seconds - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            print(text, file=sys.stderr, flush=True)
            self._last_line_at = float(state.seconds)

    def close(self) -> None:
        self._bar.close()

    def _pace(self, state: SearchState) -> str:
        """Measured from the end of the first generation, which is mostly compilation."""
        now = shares_used(self._config, state)
        self._first = self._first or (state.seconds, state.env_steps, now)
        first_seconds, first_steps, before = self._first
        seconds = state.seconds - first_seconds
        if seconds <= 0:
            return ""
        text = f", {(state.env_steps - first_steps) / seconds:,.0f} steps/s"
        left = [
            (1 - now[name]) * seconds / (now[name] - before[name])
            for name in now
            if now[name] > before[name]
        ]
        return f"{text}, {tqdm.format_interval(max(0, min(left)))} left" if left else text
