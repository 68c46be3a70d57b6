"""Kills runs at random moments, and checks that each still ends as a run left alone does.

Every second kill waits for a checkpoint to be half written. The strategies take turns, and
so do `resume` and the first command again.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import evogym_search as es

STRATEGIES = (
    *("ga", "afpo", "nsga2", "map_elites", "two_level", "islands", "random"),
    *("cma_es", "sep_cma_es", "snes", "open_es", "pgpe"),
)
GENERATIONS = 40
SETTINGS = (
    *(f"generations={GENERATIONS}", "population=16", "episode_steps=40", "polish.share=0.25"),
    *("checkpoint_seconds=0.1", "pictures=false"),
)


def _command(*arguments: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "evogym_search", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _launch(strategy: str, run: Path) -> subprocess.Popen[bytes]:
    return _command(*SETTINGS, f"strategy={strategy}", f"run_dir={run}")


def _outcome(run: Path) -> Any:
    with (run / "metrics.csv").open(newline="") as stream:
        metrics = [row | {"seconds": ""} for row in csv.DictReader(stream)]
    champion = es.load_champion(run)
    scores = champion.id, champion.reward, champion.held_out, champion.actions.tobytes()
    return metrics, (run / "individuals.csv").read_bytes(), scores


def _generations(run: Path) -> int:
    metrics = run / "metrics.csv"
    return max(0, metrics.read_bytes().count(b"\n") - 1) if metrics.exists() else 0


def _kill(process: subprocess.Popen[bytes], run: Path, generation: int, delay: float | None) -> str:
    """After that generation and the delay, or in the next checkpoint write. Says when."""

    def is_writing() -> bool:
        return any((run / "checkpoints").glob(".*.tmp"))

    while process.poll() is None and not (run.exists() and _generations(run) >= generation):
        time.sleep(0.002)
    while delay is None and process.poll() is None and not is_writing():
        time.sleep(0.0002)
    time.sleep(delay or 0)
    process.kill()
    if process.wait() == 0:
        return "too late"
    return f"after {_generations(run)} generations" + ", in a checkpoint write" * is_writing()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, expected, identical, kills = random.Random(options.seed), {}, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        while kills < options.kills:
            strategy = STRATEGIES[kills % len(STRATEGIES)]
            if strategy not in expected:
                _launch(strategy, Path(folder, strategy)).wait()
                expected[strategy] = _outcome(Path(folder, strategy))
            run = Path(tempfile.mkdtemp(dir=folder), "run")
            delay = None if kills % 2 else rng.uniform(0, 0.05)
            when = _kill(_launch(strategy, run), run, rng.randint(0, GENERATIONS), delay)
            if when == "too late":
                continue
            by_resume = kills % 4 < 2 and (run / "config.yaml").exists()
            again = _command("resume", str(run)) if by_resume else _launch(strategy, run)
            is_same = again.wait() == 0 and _outcome(run) == expected[strategy]
            kills, identical = kills + 1, identical + is_same
            print(
                f"{strategy}, killed {when}: {'identical' if is_same else 'DIFFERENT'}", flush=True
            )
    print(f"{identical} of {kills} identical")
    return int(identical < kills)


if __name__ == "__main__":
    sys.exit(main())
