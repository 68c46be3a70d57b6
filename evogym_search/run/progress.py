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

    def show(self, state: SearchState, learned: float = 0.0) -> None:
        """`learned` is the share that is done of a lesson in the next generation."""
        text, used = f"generation {state.generations}", self._used(state, learned)
        text += f", best reward {state.best_reward:.2f}" * (not learned or bool(state.leaders))
        text += f", learning {learned:.0%}" * bool(learned) + self._pace(state, used)
        if not self._bar.disable:
            self._bar.n = min(1.0, max(used.values(), default=0))
            self._bar.set_description_str(text)
        elif state.seconds - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            print(text, file=sys.stderr, flush=True)
            self._last_line_at = float(state.seconds)

    def close(self) -> None:
        self._bar.close()

    def _used(self, state: SearchState, learned: float) -> dict[str, float]:
        """A lesson counts as that share of a generation of the usual size."""
        config = self._config
        used, robots = shares_used(config, state), float(config.population)
        robots = state.individuals / state.generations if state.generations else robots
        for key, size in ("generations", 1), ("max_bodies", robots), ("max_episodes", robots):
            if key in used:
                used[key] += learned * min(size / getattr(config, key), 1 - used[key])
        return used

    def _pace(self, state: SearchState, now: dict[str, float]) -> str:
        """Measured from the first time that it is shown, before which there is compilation."""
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
