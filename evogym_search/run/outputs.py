"""What a run leaves when it stops: its population, its champion, pictures and a summary."""

import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search import trees
from evogym_search.experiment.assembly import Experiment
from evogym_search.files import names
from evogym_search.files.champion import Champion
from evogym_search.files.losses import table_sizes
from evogym_search.files.population import Population
from evogym_search.files.summary import SUMMARY_VERSION, champion_scores, finite, save_summary
from evogym_search.run import hosts
from evogym_search.run.final import choose_champion, record_champion
from evogym_search.run.state import SearchState, distinct


def write_robots(experiment: Experiment, state: SearchState, folder: Path) -> Champion | None:
    """Returns None if no episode succeeded."""
    if state.leaders is None:
        return None
    learned = state.learned
    living = learned.best(learned.size) if learned else experiment.strategy.members()
    winner = choose_champion(experiment.scorer, state, living)
    others = state.leaders.joined(learned or living or state.last)
    members = winner.joined(others.best(others.size))
    members = distinct(members, members.size)
    params, body_genes = members.genomes["controller"], members.genomes["body"]
    settings, ids = experiment.config.controller, members.ids.astype(str)
    population = Population(members.bodies, ids, params, settings, members.fitness, body_genes)
    population.save(folder / names.POPULATION)

    identity = int(winner.ids[0]), int(winner.generations[0])
    robot = winner.bodies[0], trees.take(winner.genomes["controller"], 0)
    champion = record_champion(experiment.scorer, *robot, identity, state.generations - 1)
    champion.save(folder / names.CHAMPION)
    return champion


def write_pictures(experiment: Experiment, champion: Champion | None, folder: Path) -> None:
    if not experiment.config.pictures:
        return (folder / names.GIF).unlink(missing_ok=True)  # it would show an earlier champion
    from evogym_search.files.fitness_plot import plot_fitness  # matplotlib is slow to import

    if (folder / names.METRICS).exists():
        with ep.storage.replacing(folder / names.PLOT) as stream:
            plot_fitness(folder / names.METRICS, experiment.scorer.task.id, stream)
    if champion is not None:
        config = experiment.render or ep.RenderConfig()
        frames = min(config.target_frames or config.most_frames, config.most_frames)
        champion.render(folder / names.GIF, replace(config, target_frames=frames))
    return None


def write_summary(
    experiment: Experiment, state: SearchState, reason: str, champion: Champion | None, folder: Path
) -> dict[str, Any]:
    config, scorer = experiment.config, experiment.scorer
    scores = gap = None
    if champion:
        scores, standard = champion_scores(champion), scorer.standard_cases()
        robot = champion.body[None], trees.take(champion.params, None)
        if scorer.case_bodies is not None:
            episodes = scorer.exact.evaluate(*robot, standard).cases
            scores["reward_by_body"] = [finite(episode.reward[0]) for episode in episodes]
        if config.precision == "fast":
            gap = finite(scorer.evaluate(*robot, standard[:1]).reward[0] - champion.reward)
    kind = experiment.strategy.evosax_class
    packages = "evogym-search", "jax", "jaxlib", "evosax", "numpy"
    summary = {
        "format_version": SUMMARY_VERSION,
        "task": scorer.task.id,
        "seed": config.seed,
        "algorithm": kind and f"{kind.__module__}.{kind.__qualname__}",
        "champion": scores,
        "generations": state.generations,
        "episodes": state.episodes,
        "env_steps": state.env_steps,
        "distinct_bodies": len(state.bodies_seen),
        "seconds": round(state.seconds, 3),
        "stopped_by": reason,
        "guard": config.guard,
        "backend": scorer.backend[0],
        "backend_reason": scorer.backend[1],
        "precision": config.exact_precision,
        "search_precision": config.precision,
        "precision_gap": gap,
        "devices": hosts.device_count(),
        "tables": table_sizes(folder, state.generations),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
    }
    save_summary(folder, summary)
    return summary
