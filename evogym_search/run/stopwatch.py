"""Where a generation's time goes."""

import time

PARTS = "physics", "learning", "strategy", "recording"


class Stopwatch:
    """Every moment belongs to one part. `earlier` seconds were spent before it started."""

    def __init__(self, **earlier: float) -> None:
        self._seconds, self._mark = dict.fromkeys(PARTS, 0.0) | earlier, time.monotonic()

    def lap(self, part: str) -> None:
        """Gives it the time since the last lap."""
        before, self._mark = self._mark, time.monotonic()
        self._seconds[part] += self._mark - before

    def taken(self) -> dict[str, float]:
        """Columns for metrics.csv. It then counts from zero."""
        seconds, self._seconds = self._seconds, dict.fromkeys(PARTS, 0.0)
        return {f"{part}_seconds": round(value, 6) for part, value in seconds.items()}
