"""For tests of whole runs. They share one episode length, and so one compiled rollout."""

import csv
import json
import shutil
import sys
import time
from pathlib import Path

import evogym_search as es
from evogym_search.run.stopwatch import PARTS

SMALL = (
    *("population=8", "episode_steps=40", "checkpoint_seconds=0", "pictures=false"),
    *("champion.starts=2", "champion.held_out=3"),
)
SHORT_LESSONS = (
    *("learner.envs=4", "learner.decisions=8", "learner.minibatch=16", "learner.steps=512"),
    "learner.log_every=2",
)
TIMES = "seconds", *(f"{part}_seconds" for part in PARTS)
COMMAND = shutil.which("evogym-search", path=Path(sys.executable).parent)


def rows(path, without=()):
    with Path(path).open(newline="", encoding="utf-8-sig") as stream:
        return [
            {k: v for k, v in row.items() if k not in without} for row in csv.DictReader(stream)
        ]


def summary(run):
    return json.loads(Path(run, "summary.json").read_text())


def outcome(run):
    """All that must be the same however a run was stopped, moved or spread out."""
    champion = es.load_champion(run)
    return (
        rows(Path(run, "metrics.csv"), without=TIMES),
        rows(Path(run, "individuals.csv")),
        (champion.id, champion.reward, champion.held_out, champion.actions.tolist()),
    )


def wait_for(path, process):
    while not list(Path().glob(path)):
        assert process.poll() is None
        time.sleep(0.02)
