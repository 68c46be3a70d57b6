"""A whole run in the folders that the EvoGym paper's code wrote, which labs' scripts read."""

import logging
import math
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.config import Config, parse_config
from evogym_search.files import names
from evogym_search.files.champion import load_champion
from evogym_search.files.export import check_exportable
from evogym_search.files.folder import load_settings
from evogym_search.files.individuals import Log, kept_controllers, read_log
from evogym_search.files.losses import lost_rows
from evogym_search.files.policies import player_arrays, player_source
from evogym_search.files.tables import read_table
from evogym_search.text import body_grid

MOST_ROBOTS = 100_000


def _populations(run: Path, log: Log) -> list[np.ndarray]:
    """Rows of the log: each generation's survivors, if the strategy lists them, and its newborn."""
    generations, ids = log.generation, log.id
    if (run / names.POPULATIONS).exists():
        if table := read_table(run / names.POPULATIONS, ("generation", "id")):
            generations, ids = table.counts("generation"), table.counts("id")
        if not np.isin(ids, log.id).all():
            raise ep.InputError(f"{run / names.INDIVIDUALS} lacks some robots. Restore it.")
    rows = np.searchsorted(log.id, ids)
    return [rows[generations == generation] for generation in np.unique(generations)]


def _metadata(config: Config, log: Log) -> str:
    learner, updates = config.learner, 0
    if learner:
        per_update = learner["envs"] * learner["decisions"] * config.controller["repeat"]
        updates = math.ceil(learner["steps"] / per_update) - 1  # the paper's count from 0
    rows, columns = body_grid(log.body[0]).shape
    return (
        f"POP_SIZE: {config.population}\nSTRUCTURE_SHAPE: {rows} {columns}\n"
        f"MAX_EVALUATIONS: {config.max_bodies or len(log.id)}\nTRAIN_ITERS: {updates}\n"
    )


def _write_text(path: Path, text: str) -> None:
    with ep.storage.replacing(path) as stream:
        stream.write(text.encode())


def export_generations(run: Path, folder: Path) -> tuple[int, int]:
    """Into a new or empty folder. Gives the numbers of robots and of policies that it wrote."""
    champion = load_champion(run)
    for name in names.INDIVIDUALS, names.POPULATIONS:
        if loss := lost_rows(run / name):
            raise ep.InputError(loss)
    log = read_log(run / names.INDIVIDUALS) if (run / names.INDIVIDUALS).is_file() else None
    if log is None:
        raise ep.InputError(
            f"{run} has no {names.INDIVIDUALS}. Name the folder of a run with log_individuals=true."
        )
    if len(log.id) > MOST_ROBOTS:
        raise ep.InputError(
            f"{run} has {len(log.id):,} robots, and this layout takes {MOST_ROBOTS:,} at most."
            f" Read its {names.INDIVIDUALS} instead."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ep.InputError(f"{folder} is not an empty folder. Give another.")
    bodies = np.stack(list(map(body_grid, log.body)))
    check_exportable(bodies)
    populations, policies = _populations(run, log), 0
    kept = kept_controllers(run) if champion.reading else {}
    config = parse_config(load_settings(run / names.CONFIG))
    if champion.reading and config.keep_controllers == "all" and len(kept) < len(log.id):
        logging.getLogger("evogym_search").warning(
            "%s lacks the policies of some robots.", run / names.KEPT
        )
    _write_text(folder / "metadata.txt", _metadata(config, log))
    if kept:
        _write_text(folder / "player.py", player_source().decode())
    for generation, rows in enumerate(populations):
        place = folder / f"generation_{generation}"
        for label, row in enumerate(rows):
            is_champions = np.array_equal(body := bodies[row], champion.body)
            links = champion.connections if is_champions else ep.get_full_connectivity(body)
            ep.storage.write_arrays(
                place / f"structure/{label}.npz", {"arr_0": body, "arr_1": links}
            )
            if params := kept.get(log.id[row]):
                arrays = player_arrays(champion.controller, champion.reading, body, links, params)
                ep.storage.write_arrays(place / f"controller/{label}.npz", arrays)
                policies += 1
        fitness = log.fitness[rows]
        ranking = np.argsort(-fitness, kind="stable")
        _write_text(place / "output.txt", "".join(f"{i}\t\t{fitness[i]}\n" for i in ranking))
    return sum(map(len, populations)), policies
