"""A controller for each of many given bodies, in batches, with one table of results."""

import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import evogym_physics as ep
from evogym_search import trees
from evogym_search.bodies.fixed import GivenBodies
from evogym_search.config import Config, Shortcuts, trust
from evogym_search.config.training import Training, parse_training
from evogym_search.experiment.assembly import Experiment, inherited_params
from evogym_search.experiment.rehearsal import rehearse
from evogym_search.experiment.scoring import build_scorer
from evogym_search.experiment.seeds import Stream, generator
from evogym_search.experiment.tasks import build_task
from evogym_search.files import names
from evogym_search.files.batches import batch_columns, batch_path
from evogym_search.files.folder import claim, held, load_settings, save_settings
from evogym_search.files.inputs import Inputs, save_inputs, saved_inputs
from evogym_search.files.logs import append_rows
from evogym_search.files.population import Population
from evogym_search.files.user_files import UserFiles
from evogym_search.run import identity
from evogym_search.run.generation import run_generation
from evogym_search.run.signals import stop_requests
from evogym_search.run.state import SearchState
from evogym_search.strategies.space import GenomeSpace
from evogym_search.strategies.tuner import Tuner
from evogym_search.strategies.tuning import TuneEach
from evogym_search.user_code import errors_blamed_on

Say = Callable[[str], None]


class _Trainer:
    """Each batch is a short search of its own, whose generations are the rounds."""

    def __init__(self, config: Config, training: Training, inputs: Inputs) -> None:
        assert inputs.founders is not None
        config = replace(config, shortcuts=Shortcuts())  # the table holds full episodes' scores
        self.training, self.given = training, inputs.founders
        self.scorer = build_scorer(config, inputs, build_task(config, inputs)[0], None)
        self._space = GenomeSpace(GivenBodies(self.given.bodies), self.scorer.controller)
        genes = self._space.genes["controller"]
        self._tuner = Tuner(genes, training.samples, training.algorithm, training.std, "training")
        self._inherited = inherited_params(config, self.given, genes) or {}
        self.scorer.blank_evaluation(self._space.body.grid)
        rehearse(self.scorer, self._space)

    def train(self, batch: int, path: Path) -> None:
        training, scorer, config = self.training, self.scorer, self.scorer.config
        rows = np.arange(len(self.given.bodies))[batch * training.batch :][: training.batch]
        bodies, inherited = trees.take((self.given.bodies, self._inherited), rows)
        rng = generator(config.seed, Stream.STRATEGY, batch)
        strategy = TuneEach(self._tuner, rng, bodies, inherited, space=self._space)
        experiment, state = Experiment(config, scorer, self._space, strategy), SearchState()
        for _ in range(training.rounds):
            run_generation(experiment, state, scorer.evaluate_generation)

        params = strategy.best.genomes["controller"]
        evaluate = partial(scorer.exact.evaluate, bodies, params)
        standard = evaluate(scorer.standard_cases())
        fresh = evaluate(scorer.exact.fresh_cases(Stream.HELD_OUT, 0, training.held_out))
        labels = rows.astype(str) if self.given.names is None else self.given.names[rows]
        scores = {"index": rows, "reward": standard.reward, "status": standard.status}
        scores |= {"held_out": fresh.reward, "steps": strategy.steps}
        trained = Population(bodies, labels, params, config.controller, strategy.best.fitness)
        trained.save(path, scores=scores | {"curve": np.column_stack(strategy.curve)})


def _train_batches(trainer: _Trainer, folder: Path) -> None:
    """The batch files are the state. The table is made from them, so a kill cannot part the two."""
    train = UserFiles(folder, trainer.scorer.config).updated_after(trainer.train)
    (folder / names.CONTROLLERS).unlink(missing_ok=True)
    count = len(trainer.given.bodies)
    with stop_requests() as must_stop, tqdm(total=count, unit=" bodies", disable=None) as bar:
        for batch in range(-(-count // trainer.training.batch)):
            if not (columns := batch_columns(path := batch_path(folder, batch))):
                if must_stop():
                    raise KeyboardInterrupt
                train(batch, path)
                columns = batch_columns(path)
                if bar.disable:
                    done = columns["index"][-1] + 1
                    print(f"{done:,} of {count:,} bodies", file=sys.stderr, flush=True)
            append_rows(folder / names.CONTROLLERS, columns)
            bar.update(len(columns["index"]))


def _as_settings(config: Config, training: Training) -> dict[str, Any]:
    return asdict(config) | {"training": asdict(training)}


def _run(config: Config, training: Training, inputs: Inputs, say: Say, is_auto: bool) -> Path:
    with ep.use_precision(config.exact_precision), errors_blamed_on(config.code_sha256 or {}):
        trainer = _Trainer(config, training, inputs)
        task, count = trainer.scorer.task, len(trainer.given.bodies)
        folder = claim(config.run_dir, f"controllers_{task.id}", names.TRAINING)
        with held(folder):
            path, at_once = folder / names.TRAINING, min(count, training.batch) * training.samples
            saved = _as_settings(*parse_training(load_settings(path))) if path.exists() else {}
            if is_auto:
                trainer.scorer.settle_precision(at_once, saved.get("precision"))
                config.precision = trainer.scorer.config.precision
            settings = _as_settings(config, training) | {"run_dir": str(folder)}
            if saved:
                identity.check_same_run(saved, settings, folder)
            else:
                save_settings(path, settings)
            save_inputs(folder, inputs)
            episodes = training.rounds * training.samples
            say(f"{task.id}: {count:,} bodies, {episodes} controllers each. Writing to {folder}")
            _train_batches(trainer, folder)
    return folder / names.CONTROLLERS


def train(population: Population, layers: list[dict[str, Any]], say: Say) -> Path:
    """Starts, or continues the same training in `run_dir`. Returns the table's path."""
    config, training = parse_training(*layers)
    config.robot = config.start_from = config.cases.bodies = None
    is_auto = config.precision == "auto"
    config, inputs = identity.pinned(identity.with_its_first_defaults(config, names.TRAINING))
    inputs = inputs._replace(founders=population)
    config.inputs_sha256 = inputs.digest()
    return _run(config, training, inputs, say, is_auto)


def resume(folder: Path, say: Say) -> Path:
    saved = load_settings(folder / names.TRAINING)
    config, training = parse_training(identity.with_moved_code_found(saved, folder))
    trust.announce_code(asdict(config))
    identity.changed_config(asdict(config), {})  # refuses edited code
    config.run_dir = str(folder)
    return _run(config, training, saved_inputs(folder, config), say, is_auto=False)
