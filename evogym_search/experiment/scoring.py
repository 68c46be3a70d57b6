"""How a run scores robots: its task, controller, cases and fitness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search.config import Config, Shortcuts
from evogym_search.config.building import build_part
from evogym_search.config.simulator import physics_constants
from evogym_search.controllers import Controller
from evogym_search.controllers.base import LateStart
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.evaluation import (
    JITTER,
    Case,
    Evaluation,
    evaluate,
    jittered_cases,
    with_fitness,
)
from evogym_search.experiment.seeds import Stream, generator
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.genes import Values
from evogym_search.own_parts import check_overrides
from evogym_search.user_code import load_hook

_FEWEST_FOR_FAST = 32  # episodes at a time; so that small runs are alike whatever the threads
_NOT_FAITHFUL_IN_FAST = "Catcher-v0"  # last bits decide how its package bounces


@dataclass(frozen=True)
class Scorer:
    config: Config
    task: ep.Task
    controller: Controller
    constants: ep.PhysicsConstants
    cut_connections: np.ndarray | None  # of a fixed robot that leaves some neighbours unlinked
    case_bodies: np.ndarray | None
    fitness: Any  # the user's functions, or None
    source: Any

    @property
    def backend(self) -> tuple[str, str]:
        """Its name, and why it was chosen."""
        config = self.config
        return self.task.choose_backend(config.backend, self.constants, precision=config.precision)

    @property
    def exact(self) -> "Scorer":
        """The one that confirms what a fast search found. For any other search it is the same."""
        return replace(self, config=replace(self.config, precision=self.config.exact_precision))

    def settle_precision(self, episodes: int, saved: str | None) -> None:
        """Turns the float64 that "auto" gave into "fast" where that pays, or a run began in it."""
        config = self.config
        if config.precision != "float64":
            return
        is_faster = episodes >= _FEWEST_FOR_FAST and ep.fast_is_faster(
            self.task, episodes, backend=config.backend, constants=self.constants
        )
        may_be_fast = not config.leaders_decide and self.task.id != _NOT_FAITHFUL_IN_FAST
        if saved == "fast" or (saved is None and is_faster and may_be_fast):
            config.precision = "fast"

    @property
    def _jitter(self) -> float:
        cases = self.config.cases
        return JITTER * (cases.starts > 1) if cases.jitter is None else cases.jitter

    @property
    def cases_change(self) -> bool:
        is_random = len(self.task.worlds) > 1 or self.task.memory is not None
        is_shaken = self._jitter > 0 or self.config.cases.noise > 0
        return is_random or is_shaken or self.source is not None or self.config.shortcuts.share < 1

    def _on_each_body(self, cases: Sequence[Case]) -> list[Case]:
        if self.case_bodies is None:
            return list(cases)
        return [case._replace(body=body) for case in cases for body in self.case_bodies]

    def _started(self, generation: int, rng: Generator, starts: int, jitter: float) -> list[Case]:
        scenes = [Case()] if self.source is None else self.source(generation, rng)
        if not isinstance(scenes, list | tuple) or {type(scene) for scene in scenes} != {Case}:
            raise ep.InputError("cases.source must give a list of one or more evogym_search.Case.")
        return [
            scene._replace(
                key=start.key if scene.key is None else scene.key,
                offset=tuple(np.add(scene.offset, start.offset)),
                constants=self._with_noise(scene.constants, rng),
            )
            for start, scene in product(jittered_cases(starts, rng, jitter), scenes)
        ]

    def _with_noise(
        self, constants: ep.PhysicsConstants | None, rng: Generator
    ) -> ep.PhysicsConstants | None:
        """Even the least jitter makes another episode: at the spawn, corners meet exactly."""
        if not (noise := self.config.cases.noise):
            return constants
        precision = self.config.precision  # less noise would round away, or to a few values
        noise = max(noise, 1e-5 if precision == "fast" else 4 * float(np.finfo(precision).eps))
        constants = constants or self.constants
        return constants._replace(gravity=constants.gravity * (1 + rng.uniform(-noise, noise)))

    def cases(self, generation: int) -> list[Case]:
        """What every robot of that generation faces."""
        rng = generator(self.config.seed, Stream.CASES, generation)
        cases = self._started(generation, rng, self.config.cases.starts, self._jitter)
        return self._on_each_body(self._with_mirrors(cases))

    def _with_mirrors(self, cases: list[Case]) -> list[Case]:
        flips = (False, True) if self.config.cases.mirror else (False,)
        return [case._replace(mirrored=case.mirrored != flip) for case in cases for flip in flips]

    def fresh_cases(self, stream: Stream, generation: int, starts: int) -> list[Case]:
        """Jittered starts and draws that no generation sees. Held-out ones are never mirrored."""
        rngs = generator(self.config.seed, stream, 0).spawn(starts)
        is_exact = self.config.cases.noise > 0 and stream == Stream.FINAL  # as the search was
        jitter = self._jitter or (0.0 if is_exact else JITTER)
        cases = [case for rng in rngs for case in self._started(generation, rng, 1, jitter)]
        return self._on_each_body(cases if stream == Stream.HELD_OUT else self._with_mirrors(cases))

    def standard_cases(self) -> list[Case]:
        """The task's own episode; for a random task, the draw of seed 0."""
        return self._on_each_body([Case()])

    def evaluate(
        self, bodies: np.ndarray, params: Values, cases: Sequence[Case], **options: Any
    ) -> Evaluation:
        return evaluate(
            self.task,
            bodies,
            self.controller,
            params,
            cases=cases,
            reducer=self.config.cases.reducer,
            fitness=self.fitness,
            max_sink_depth=self.config.sink_limit,
            finish_bonus=self.config.finish_bonus,
            connections=self.cut_connections,
            constants=self.constants,
            backend=self.config.backend,
            precision=self.config.precision,
            **options,
        )

    def evaluate_generation(
        self, generation: int, bodies: np.ndarray, params: Values, in_full: bool, **options: Any
    ) -> Evaluation:
        shortcuts = Shortcuts() if in_full else self.config.shortcuts
        is_the_end = in_full and self.config.shortcuts.share > 0  # which refines in exact episodes
        scorer, steps = self.exact if is_the_end else self, shortcuts.last_steps
        if steps is not None and steps < self.task.max_steps:
            late = LateStart(inner=self.controller, skipped=self.task.max_steps - steps)
            scorer = replace(scorer, controller=late)
        return scorer.evaluate(
            bodies,
            params,
            scorer.cases(generation),
            max_steps=steps,
            patience=shortcuts.patience and (shortcuts.patience, shortcuts.least_gain),
            step_cost=shortcuts.step_cost,
            gap_cost=shortcuts.gap_cost,
            **options,
        )

    def blank_evaluation(self, grid: tuple[int, int]) -> Evaluation:
        """Of three made-up robots, so that a mistake in a user's function shows at once."""
        ones, pairs, bodies = np.ones(3), np.ones((3, 2)), np.full((3, *grid), ep.H_ACT)
        counts, status = np.ones(3, int), np.full(3, ep.Status.TIME_LIMIT)
        measures = ones, ones, counts, status, ones < 0, ones, pairs, pairs, ones, ones, bodies
        blank = Evaluation(*measures, item_displacement=pairs, item_offset=pairs)
        return with_fitness(blank, self.fitness)


def build_controller(settings: dict[str, Any], task: ep.Task) -> Controller:
    controller = build_part("controller", settings, task=task)
    if not isinstance(controller, Controller):
        raise ep.InputError("controller._target_ must be a subclass of evogym_search.Controller.")
    check_overrides("controller", controller, Controller, "genes", "act")
    try:
        hash(controller)
    except TypeError:
        raise ep.InputError(
            "the controller must be hashable. Give it @dataclass(frozen=True), and no lists."
        ) from None
    return controller


def build_scorer(
    config: Config,
    inputs: Inputs,
    task: ep.Task,
    robot: Robot | None,
    controller: Controller | None = None,
) -> Scorer:
    constants = physics_constants(config.physics)
    task.choose_backend(config.backend, constants)  # refuses one that cannot run this
    has_cuts = robot and robot.connections.size < ep.get_full_connectivity(robot.body).size
    scorer = Scorer(
        config,
        task,
        controller or build_controller(config.controller, task),
        constants,
        robot.connections if robot and has_cuts else None,
        inputs.case_bodies,
        load_hook("fitness", config.fitness, "measures"),
        load_hook("cases.source", config.cases.source, "generation", "rng"),
    )
    if controller is None and isinstance(scorer.controller, LearnedPolicy) and not config.learner:
        raise ep.InputError(
            "this controller is a network that nothing would train. In a search, give learner=ppo"
            " or recipe=learn."
        )
    scorer.cases(0)
    return scorer
