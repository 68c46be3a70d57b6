"""PPO for every body of a generation: who starts from what, and a lesson in short stretches."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import trees
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.genes import Values
from evogym_search.learners import Arena, Lesson
from evogym_search.learners.networks import fresh_policy
from evogym_search.learners.program import TALLIES, Training, fall_cost
from evogym_search.learners.settings import PpoSettings
from evogym_search.learners.trainer import Trainer, learned_in

_CURVE = "row", "policy_steps", "episodes", "falls", "return", "test_reward"


def _check_policy(settings: PpoSettings, arena: Arena) -> LearnedPolicy:
    policy = arena.controller
    if not isinstance(policy, LearnedPolicy):
        raise ep.InputError(
            f"the learner trains a network, and the controller {type(policy).__name__} has none to"
            " train. Give controller=body_policy or controller=voxel_policy."
        )
    others = 0 if arena.case_bodies is None else len(arena.case_bodies)
    if not policy.per_voxel and (others or settings.inherit == "shared"):
        raise ep.InputError(
            f"{'cases.bodies' if others else 'learner.inherit=shared'} needs one policy for several"
            " bodies, and this controller's is for one. Give controller=voxel_policy."
        )
    if others > settings.envs:
        raise ep.InputError(f"cases.bodies holds {others} bodies. Give as many learner.envs.")
    return policy


class Ppo:
    """A robot that comes back as it left keeps its optimiser, and its episodes go on."""

    def __init__(self, settings: PpoSettings, arena: Arena) -> None:
        self._settings, self._arena = settings, arena
        self._policy = _check_policy(settings, arena)
        self._blank = self._policy.blank(arena.action_shape)
        self._is_shared = self._settings.inherit == "shared"
        self._trainer = Trainer(settings, arena, self._policy)
        self._last: dict[str, Any] = {}  # the last lesson's training, and marks of its robots
        self._current: dict[str, Any] = {}  # the lesson in hand

    def save(self) -> dict[str, Any]:
        return {"last": self._last, "current": self._current}

    def load(self, saved: dict[str, Any]) -> None:
        self._last, self._current = saved.get("last", {}), saved.get("current", {})

    def learn(
        self,
        rng: Generator,
        bodies: np.ndarray,
        params: Values,
        progress: Callable[[int, float], float],
        goes_on: Callable[[int, float], bool],
    ) -> Lesson:
        params = trees.copies(self._blank, len(bodies)) | params
        rows = np.flatnonzero(bodies.any(axis=(1, 2)))
        if len(rows) == 0:
            return Lesson(params, 0, {})
        robots = trees.take((bodies, params), rows)
        marks = self._marks(*robots)
        if not np.array_equal(self._current.get("marks", ()), marks):
            self._current = self._begin(rng, *robots, marks)
        lesson, trainer = self._current, self._trainer
        lesson["training"] = trainer.restored(lesson["training"])
        steps = self._settings.steps * (len(rows) if self._is_shared else 1)
        total = math.ceil(steps / trainer.steps_per_update)
        while (done := int(lesson["training"].updates[0])) < total:
            # Counted from the end, so that the last update is logged and tested.
            to_log = (total - done - 1) % self._settings.log_every + 1
            stretch = min(to_log, trainer.longest_stretch(len(lesson["policy_steps"])))
            self._train(stretch, total, progress(int(lesson["steps"]), done / total))
            if stretch == to_log:
                self._log(robots[0], robots[1])
            if done + stretch < total and not goes_on(
                int(lesson["steps"]), (done + stretch) / total
            ):
                if stretch < to_log:
                    self._log(robots[0], robots[1])
                break
        return self._end(bodies, params, rows)

    def _marks(self, bodies: np.ndarray, params: Values) -> np.ndarray:
        """What tells whether a robot is the same again, on the same backend."""
        backend, arrays = np.array(self._arena.backend), [params[name] for name in sorted(params)]
        robots = zip(bodies.astype(np.int8), *arrays, strict=True)
        return np.array([trees.fingerprint(backend, *robot) for robot in robots], np.uint64)

    def _first_policy(self, rng: Generator, body: np.ndarray, inherited: Values) -> Values:
        trained_for = inherited["trained_body"]
        fits = trained_for.any() if self._policy.per_voxel else np.array_equal(trained_for, body)
        if fits and self._settings.inherit != "none" and np.isfinite(inherited["log_std"]).all():
            return inherited
        start = self._arena.connections, self._settings.output_gain, self._settings.initial_log_std
        return fresh_policy(rng, self._policy, self._blank, body, *start)

    def _begin(
        self, rng: Generator, bodies: np.ndarray, params: Values, marks: np.ndarray
    ) -> dict[str, Any]:
        inherited = {name: params[name] for name in self._blank}
        genes = {name: values for name, values in params.items() if name not in inherited}
        last = self._last and self._trainer.restored(self._last["training"])
        owners = [np.argmax(inherited["trained_steps"])] if self._is_shared else range(len(bodies))
        policies = [self._first_policy(rng, bodies[i], trees.take(inherited, i)) for i in owners]
        starts = jax.tree.map(lambda *arrays: np.stack(arrays), *policies)
        training, experience = (
            self._trainer.begin(rng, bodies, genes, starts),
            starts["trained_steps"],
        )
        if last and self._is_shared:
            kept = {name: getattr(last, name) for name in ("weights", "inputs", "returns", "adam")}
            training, experience = training._replace(**kept), self._last["policy_steps"]
        elif last:
            matches = marks[:, None] == self._last["marks"]
            again = trees.take(last, matches.argmax(axis=1))._replace(key=training.key)
            training = trees.where(matches.any(axis=1), again, training)
        first = experience / (self._settings.decay_steps or np.inf)
        zeros = np.zeros(len(experience))
        return {
            "marks": marks,
            "training": training._replace(
                progress=first.astype(np.float32), updates=zeros.astype(np.int32)
            ),
            "steps": 0,
            "policy_steps": experience,
            **dict.fromkeys(TALLIES, zeros),  # since the last row of the curve
            "latest_return": zeros + np.nan,
            "curve": np.zeros((0, len(_CURVE))),
        }

    def _train(self, updates: int, total: int, of_the_run: float) -> None:
        lesson, training = self._current, self._current["training"]
        if self._settings.decay_steps:
            decay = self._trainer.steps_per_update / self._settings.decay_steps
        elif self._settings.inherit == "none":  # the lesson is all of a policy's life
            decay = 1 / total
        else:
            decay = 0.0
            training = training._replace(progress=np.full_like(training.progress, of_the_run))
        training = lesson["training"] = self._trainer.train(training, updates, decay)
        lesson["steps"] = lesson["steps"] + training.steps.sum(dtype=np.int64)
        lesson["policy_steps"] = lesson["policy_steps"] + training.steps
        for name in TALLIES:
            lesson[name] = lesson[name] + getattr(training, name)

    def _learned(self, bodies: np.ndarray) -> Values:
        """What each of the robots in training has now."""
        lesson = self._current
        learned = learned_in(lesson["training"]) | {
            "trained_steps": lesson["policy_steps"],
            "training_return": lesson["latest_return"].astype(np.float32),
        }
        owners = np.arange(len(bodies)) * (not self._is_shared)
        return trees.take(learned, owners) | {"trained_body": bodies.astype(np.int8)}

    def _log(self, bodies: np.ndarray, params: Values) -> None:
        """Adds to the curve, and tests the policies if the best is to be kept."""
        lesson = self._current
        ended, tested = lesson["ended"], np.full(len(lesson["ended"]), np.nan)
        returns = np.where(ended > 0, lesson["ended_returns"] / np.maximum(ended, 1), np.nan)
        falls, waived = lesson["falls"], self._settings.daring * fall_cost(self._arena.task)
        refunds = waived * falls / np.maximum(ended, 1)
        lesson["latest_return"] = np.where(ended > 0, returns + refunds, lesson["latest_return"])
        lesson |= dict.fromkeys(TALLIES, np.zeros(len(ended)))
        if self._settings.keep_best:
            learned = self._learned(bodies)
            test = self._arena.test(bodies, params | learned)
            now, tested = {"policy": learned, "fitness": test.objectives[:, 0]}, test.reward
            best = lesson.get("best", now)
            lesson["best"] = trees.where(now["fitness"] > best["fitness"], now, best)
            lesson["steps"] = lesson["steps"] + test.steps.sum(dtype=np.int64)
        rows = np.column_stack(
            [np.arange(len(ended)), lesson["policy_steps"], ended, falls, returns, tested]
        )
        lesson["curve"] = np.concatenate([lesson["curve"], rows])

    def _end(self, bodies: np.ndarray, params: Values, rows: np.ndarray) -> Lesson:
        lesson = self._current
        learned = (
            lesson["best"]["policy"] if self._settings.keep_best else self._learned(bodies[rows])
        )
        params = {name: np.array(values) for name, values in params.items()}
        for name, values in learned.items():
            params[name][rows] = values
        training: Training = lesson["training"]
        if self._is_shared and np.isfinite(training.weights["log_std"]).all():
            self._last = {"training": training, "policy_steps": lesson["policy_steps"]}
        elif self._settings.inherit == "parent" and not self._settings.keep_best:
            marks = self._marks(*trees.take((bodies, params), rows))
            self._last = {"training": training, "marks": marks}
        self._current = {}
        curve = dict(zip(_CURVE, lesson["curve"].T, strict=True))
        curve |= {name: curve[name].astype(np.int64) for name in _CURVE[:4]}
        return Lesson(params, int(lesson["steps"]), curve | {"row": rows[curve["row"]]})
