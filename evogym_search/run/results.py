"""What a run leaves when it stops: the champion, its GIF, the plot and the summary."""

import json
import logging
import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

import evogym_physics as ep
from evogym_search.genome import Genome
from evogym_search.report.plot import plot_fitness
from evogym_search.run.archives import flatten
from evogym_search.run.champion import CHAMPION_FILE, Champion, load_champion
from evogym_search.run.experiment import Experiment
from evogym_search.run.logs import METRICS_FILE
from evogym_search.run.state import SearchState

SUMMARY_VERSION = 1
SUMMARY_FILE, GIF_FILE = "summary.json", "champion.gif"
HELD_OUT_DRAWS = 16


def _named_leaves(tree: Any) -> dict[str, np.ndarray]:
    def as_numpy(leaf: Any) -> np.ndarray:
        is_key = jax.dtypes.issubdtype(jax.typeof(leaf).dtype, jax.dtypes.prng_key)
        return np.asarray(jax.random.key_data(leaf) if is_key else leaf)

    return {name[1:]: as_numpy(leaf) for name, leaf in flatten("", tree).items()}


def _held_out_reward(experiment: Experiment, genomes: Genome, generations: int) -> float:
    """A random task's champion had the luckiest draw. These are draws that no generation saw."""
    if len(experiment.task.worlds) == 1 and experiment.task.memory is None:
        return float("nan")
    keys = (experiment.keys(generations + draw)[1] for draw in range(HELD_OUT_DRAWS))
    return float(np.mean([experiment.evaluate(genomes, key, guard=False).reward for key in keys]))


def record_champion(experiment: Experiment, state: SearchState) -> Champion:
    """Runs the best genome again, through the very rollout that scored it, for its actions."""
    config, task, best = experiment.config, experiment.task, state.best
    genomes = jax.tree.map(lambda genes: np.asarray(genes)[None], best.genome)
    _, key, _ = experiment.keys(int(best.generation))
    evaluation = experiment.evaluate(genomes, key, record_actions=True)
    episode = jax.tree.map(lambda measure: measure[0], evaluation)
    body, links = experiment.bodies(genomes)[0], experiment.cut_connections
    world_index, memory = task.draw(key)
    return Champion(
        body=body,
        connections=ep.get_full_connectivity(body) if links is None else links,
        task=task.id,
        reward=float(episode.reward),
        actions=ep.from_cell_actions(body, episode.actions[: episode.steps]),
        id=int(best.id),
        fitness=float(episode.fitness),
        held_out_reward=_held_out_reward(experiment, genomes, int(state.generations)),
        steps=int(episode.steps),
        status=int(episode.status),
        finished=bool(episode.finished),
        sink_depth=float(episode.sink_depth),
        final_centre=episode.final_centre,
        controller=config.controller,
        params=_named_leaves(best.genome["controller"]),
        world=task.worlds[int(world_index)],
        spawn=np.array(task.spawn),
        max_steps=task.max_steps,
        item=task.item or "",
        reward_name=config.reward or "",
        task_memory=_named_leaves(memory),
        constants=experiment.constants._asdict(),
        backend=experiment.backend[0],
        precision=config.precision,
    )


def _save_champion(experiment: Experiment, state: SearchState, path: Path) -> Champion:
    with suppress(ep.InputError):
        # Another backend or processor could replay it differently, so a saved one is kept.
        if (saved := load_champion(path)).id == state.best.id:
            return saved
    champion = record_champion(experiment, state)
    if champion.fitness != state.best.fitness:
        logging.getLogger("evogym_search").warning(
            "The champion had a fitness of %s in the search, and %s when it was recorded.",
            state.best.fitness,
            champion.fitness,
        )
    champion.save(path)
    return champion


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _scores(champion: Champion, state: SearchState) -> dict[str, Any]:
    return {
        "id": champion.id,
        "generation": int(state.best.generation),
        "reward": champion.reward,
        "fitness": _finite(champion.fitness),
        "held_out_reward": _finite(champion.held_out_reward),
        "steps": champion.steps,
        "finished": champion.finished,
        "status": ep.Status(champion.status).name.lower(),
        "sink_depth": champion.sink_depth,
        "body": champion.body.tolist(),
    }


def write_results(
    experiment: Experiment, state: SearchState, stopped_by: str, folder: Path
) -> Champion | None:
    """Returns None if no episode succeeded."""
    config = experiment.config
    has_champion = np.isfinite(state.best.fitness)
    champion = _save_champion(experiment, state, folder / CHAMPION_FILE) if has_champion else None
    backend, backend_reason = experiment.backend
    packages = "evogym-search", "jax", "jaxlib", "evosax", "numpy"
    summary = {
        "format_version": SUMMARY_VERSION,
        "task": experiment.task.id,
        "seed": config.seed,
        "champion": champion and _scores(champion, state),
        "generations": int(state.generations),
        "episodes": int(state.episodes),
        "env_steps": int(state.env_steps),
        "seconds": round(float(state.seconds), 3),
        "stopped_by": stopped_by,
        "guard": config.guard,
        "backend": backend,
        "backend_reason": backend_reason,
        "precision": config.precision,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
    }
    with ep.storage.replacing(folder / SUMMARY_FILE) as stream:
        stream.write(json.dumps(summary, indent=2).encode() + b"\n")
    if (folder / METRICS_FILE).exists():
        with ep.storage.replacing(folder / "fitness.png") as stream:
            plot_fitness(folder / METRICS_FILE, experiment.task.id, stream)
    if champion is not None:
        champion.render(folder / GIF_FILE, experiment.render)
    return champion
