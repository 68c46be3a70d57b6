"""What a run leaves when it stops: its population, its champion and its summary."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax

import evogym_physics as ep
from evogym_search import trees
from evogym_search.champion import CHAMPION_FILE, Champion
from evogym_search.populations import POPULATION_FILE, Population
from evogym_search.run.budget import INTERRUPTED
from evogym_search.run.experiment import Experiment
from evogym_search.run.state import SearchState, distinct
from evogym_search.run.trials import choose_champion, finite, record_champion

SUMMARY_VERSION = 1
SUMMARY_FILE = "summary.json"


def write_robots(experiment: Experiment, state: SearchState, folder: Path) -> Champion | None:
    """Returns None if no episode succeeded."""
    if state.leaders is None:
        return None
    winner = choose_champion(experiment.judge, state, experiment.strategy.members())
    others = experiment.strategy.members() or state.last
    others = state.leaders.joined(others)
    members = winner.joined(others.best(others.size))
    members = distinct(members, members.size)
    params, names = members.genomes["controller"], members.ids.astype(str)
    population = Population(
        members.bodies,
        names,
        params,
        experiment.config.controller,
        members.fitness,
        members.genomes["body"],
    )
    population.save(folder / POPULATION_FILE)

    identity = int(winner.ids[0]), int(winner.generations[0])
    robot = winner.bodies[0], trees.take(winner.genomes["controller"], 0)
    champion = record_champion(experiment.judge, *robot, identity, state.generations - 1)
    champion.save(folder / CHAMPION_FILE)
    return champion


def champion_scores(champion: Champion) -> dict[str, Any]:
    return {
        "id": champion.id,
        "generation": champion.generation,
        "reward": finite(champion.reward),
        "fitness": finite(champion.fitness),
        "steps": champion.steps,
        "finished": champion.finished,
        "status": ep.Status(champion.status).name.lower(),
        "sink_depth": finite(champion.sink_depth),
        "held_out": champion.held_out,
        "body": champion.body.tolist(),
    }


def write_summary(
    experiment: Experiment,
    state: SearchState,
    stopped_by: str,
    champion: Champion | None,
    folder: Path,
) -> dict[str, Any]:
    config, judge = experiment.config, experiment.judge
    scores = champion and champion_scores(champion)
    if champion and scores and judge.case_bodies is not None:
        robot = champion.body[None], trees.take(champion.params, None)
        episodes = judge.evaluate(*robot, judge.standard_cases()).cases
        scores["reward_by_body"] = [finite(episode.reward[0]) for episode in episodes]
    packages = "evogym-search", "jax", "jaxlib", "evosax", "numpy"
    summary = {
        "format_version": SUMMARY_VERSION,
        "task": judge.task.id,
        "seed": config.seed,
        "champion": scores,
        "generations": state.generations,
        "episodes": state.episodes,
        "env_steps": state.env_steps,
        "distinct_bodies": len(state.bodies_seen),
        "seconds": round(state.seconds, 3),
        "stopped_by": stopped_by,
        "guard": config.guard,
        "backend": judge.backend[0],
        "backend_reason": judge.backend[1],
        "precision": config.precision,
        "devices": jax.device_count(),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
    }
    with ep.storage.replacing(folder / SUMMARY_FILE) as stream:
        stream.write(json.dumps(summary, indent=2).encode() + b"\n")
    return summary


def is_finished(summary: dict[str, Any]) -> bool:
    return summary.get("stopped_by", INTERRUPTED) != INTERRUPTED


def read_summary(folder: Path) -> dict[str, Any]:
    """Empty if there is none that can be read."""
    try:
        summary = json.loads((folder / SUMMARY_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    return summary if isinstance(summary, dict) else {}
