"""A controller for each of many given bodies, in batches, with one table of results."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import MISSING
from tqdm import tqdm

import evogym_physics as ep
from evogym_search import genes, session, trees
from evogym_search.archives import read_archive
from evogym_search.checks import check_number
from evogym_search.config import BUDGETS, Config, parse_config, parse_schema
from evogym_search.individuals import Individuals
from evogym_search.inputs import Inputs
from evogym_search.judge import Judge, build_judge
from evogym_search.populations import BATCHES_FOLDER, POPULATION_VERSION, Population
from evogym_search.run import folder as run_folder
from evogym_search.run import identity
from evogym_search.run.experiment import inherited_params
from evogym_search.run.logs import append_rows
from evogym_search.run.signals import stop_requests
from evogym_search.seeds import Stream, generator
from evogym_search.strategies.tuner import Tuner
from evogym_search.tasks import build_task
from evogym_search.user_code import errors_blamed_on

TRAINING_FILE, TABLE_FILE = "training.yaml", "controllers.csv"
_SEARCH_ONLY = (
    *BUDGETS,
    *("population", "strategy", "body", "polish", "champion", "distributed"),
    *("robot", "start_from", "valid", "cases.bodies", "patch_share", "shortcuts"),
)


@dataclass
class Training:
    """configs/train.yaml has the defaults and their meaning."""

    rounds: int = MISSING
    samples: int = MISSING
    algorithm: str = MISSING
    std: float = MISSING
    batch: int = MISSING
    held_out: int = MISSING


class _Trainer:
    def __init__(self, judge: Judge, training: Training, population: Population) -> None:
        check_number("training.rounds", training.rounds, 1, 10**5)
        check_number("training.batch", training.batch, 1, 2**20)
        check_number("training.held_out", training.held_out, 1, 10**4)
        grid = population.bodies.shape[1:]
        self._genes = judge.controller.genes(
            (*grid, 2) if ep.CONTRACTILE in population.bodies else grid
        )
        self._tuner = Tuner(
            self._genes, training.samples, training.algorithm, training.std, "training"
        )
        self._judge, self._training, self._population = judge, training, population
        self._inherited = inherited_params(judge.config, population, self._genes)
        judge.blank_evaluation(grid)

    def _scored(self, bodies: np.ndarray, params: genes.Values, round_: int) -> Individuals:
        bodies = np.repeat(bodies, self._training.samples, axis=0)
        measures = self._judge.evaluate(bodies, params, self._judge.cases(round_))
        self._steps += measures.steps.reshape(-1, self._training.samples).sum(axis=1)
        ids, genomes = np.arange(len(bodies)), {"body": {}, "controller": params}
        return Individuals(ids, 0 * ids, genomes, bodies, measures.objectives, measures.reward)

    def train(self, batch: int) -> tuple[Population, dict[str, Any]]:
        """The first round is random, but for an inherited controller. An ES does the rest."""
        training, judge, tuner = self._training, self._judge, self._tuner
        first = batch * training.batch
        rows = np.arange(first, min(first + training.batch, len(self._population.bodies)))
        bodies, samples = self._population.bodies[rows], training.samples
        rng, self._steps = (
            generator(judge.config.seed, Stream.STRATEGY, batch),
            np.zeros(len(rows), int),
        )
        params = genes.sample(self._genes, rng, len(rows) * samples)
        for name, values in (self._inherited or {}).items():
            params[name][::samples] = values[rows]
        scored = self._scored(bodies, params, 0)
        best = scored.take(
            np.arange(len(rows)) * samples + scored.fitness.reshape(-1, samples).argmax(axis=1)
        )
        curve = [best.fitness]
        for round_ in range(1, training.rounds):
            asked = (
                tuner.ask(rng, "") if round_ > 1 else tuner.begin(rng, best.genomes, best.ids, "")
            )
            tuner.tell(self._scored(bodies, asked.genomes["controller"], round_))
            assert tuner.best is not None
            best = trees.where(tuner.best.fitness > best.fitness, tuner.best, best)
            curve.append(best.fitness)

        params = best.genomes["controller"]
        standard = judge.evaluate(bodies, params, judge.standard_cases())
        fresh = judge.evaluate(
            bodies, params, judge.fresh_cases(Stream.HELD_OUT, 0, training.held_out)
        )
        names = rows.astype(str) if self._population.names is None else self._population.names[rows]
        scores = {"index": rows, "reward": standard.reward, "status": standard.status}
        scores |= {"held_out": fresh.reward, "steps": self._steps, "curve": np.column_stack(curve)}
        return Population(bodies, names, params, judge.config.controller, best.fitness), scores


def _columns(batch_file: Path) -> dict[str, Any]:
    saved = read_archive(batch_file, POPULATION_VERSION)
    scores = saved["scores"]
    return {
        "index": scores["index"],
        "name": saved["names"],
        "body": saved["bodies"],
        "fitness": saved["fitness"],
        "reward": scores["reward"],
        "held_out_reward": scores["held_out"],
        "status": [ep.Status(status).name.lower() for status in scores["status"]],
        "env_steps": scores["steps"],
    } | {f"round_{i}": column.round(4) for i, column in enumerate(scores["curve"].T)}


def _train_batches(trainer: _Trainer, count: int, size: int, folder: Path) -> None:
    """The batch files are the state. The table is made from them, so a kill cannot part the two."""
    (folder / TABLE_FILE).unlink(missing_ok=True)
    with stop_requests() as must_stop, tqdm(total=count, unit=" bodies", disable=None) as bar:
        for batch in range(-(-count // size)):
            path = folder / BATCHES_FOLDER / f"batch_{batch:07d}.npz"
            try:
                columns = _columns(path) if path.exists() else None
            except ep.storage.DamagedFileError:
                columns = None
            if columns is None:
                if must_stop():
                    raise KeyboardInterrupt
                trained, scores = trainer.train(batch)
                trained.save(path, scores=scores)
                columns = _columns(path)
                if bar.disable:
                    print(
                        f"{columns['index'][-1] + 1:,} of {count:,} bodies",
                        file=sys.stderr,
                        flush=True,
                    )
            append_rows(folder / TABLE_FILE, columns)
            bar.update(len(columns["index"]))


def _as_settings(config: Config, training: Training) -> dict[str, Any]:
    return asdict(config) | {"training": asdict(training)}


def _run(config: Config, training: Training, inputs: Inputs, say: Callable[[str], None]) -> Path:
    assert inputs.founders is not None
    with ep.use_precision(config.precision), errors_blamed_on(config.code_sha256 or {}):
        task, _ = build_task(config, inputs)
        trainer = _Trainer(build_judge(config, inputs, task, None), training, inputs.founders)
        folder = run_folder.claim(config.run_dir, f"controllers_{task.id}", TRAINING_FILE)
        with run_folder.held(folder):
            settings = _as_settings(config, training) | {"run_dir": str(folder)}
            if (folder / TRAINING_FILE).exists():
                saved = _as_settings(*_parsed(run_folder.load_settings(folder / TRAINING_FILE)))
                identity.check_same_run(saved, settings, folder)
            else:
                run_folder.save_settings(folder / TRAINING_FILE, settings)
            if not (folder / run_folder.INPUTS_FILE).exists():
                run_folder.save_inputs(folder, inputs)
            count = len(inputs.founders.bodies)
            episodes = training.rounds * training.samples
            say(f"{task.id}: {count:,} bodies, {episodes} controllers each. Writing to {folder}")
            _train_batches(trainer, count, training.batch, folder)
    return folder / TABLE_FILE


def refuse_search_settings(keys: Iterable[str]) -> None:
    for key in keys:
        if any(f"{key}.".startswith(f"{name}.") for name in _SEARCH_ONLY):
            raise ep.InputError(
                f"{key} is for a search. Here the bodies are the given ones, and training.rounds,"
                " training.samples and training.algorithm say how they are trained."
            )


def _parsed(*layers: dict[str, Any]) -> tuple[Config, Training]:
    own = [layer["training"] for layer in layers if "training" in layer]
    if not all(isinstance(layer, dict) for layer in own):
        raise ep.InputError("training is a group of settings. Give one, as in training.rounds=20.")
    others = [{key: value for key, value in layer.items() if key != "training"} for layer in layers]
    return parse_config(*others), parse_schema(Training, *own, prefix="training.")


def train(population: Population, layers: list[dict[str, Any]], say: Callable[[str], None]) -> Path:
    """Starts, or continues the same training in `run_dir`. Returns the table's path."""
    config, training = _parsed(*layers)
    config.robot = config.start_from = config.cases.bodies = None
    config, inputs = identity.pinned(config)
    inputs = inputs._replace(founders=population)
    config.inputs_sha256 = inputs.digest()
    return _run(config, training, inputs, say)


def resume(folder: Path, say: Callable[[str], None]) -> Path:
    saved = run_folder.load_settings(folder / TRAINING_FILE)
    config, training = _parsed(identity.with_moved_code_found(saved, folder))
    identity.changed_config(asdict(config), {})  # refuses edited code
    config.run_dir = str(folder)
    return _run(config, training, session.saved_inputs(folder, config), say)
