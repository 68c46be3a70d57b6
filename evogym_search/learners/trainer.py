"""Lays policies out in rows for the program, and runs it on every core or device."""

from typing import Any

import jax
import numpy as np
import optax
from numpy.random import Generator

import evogym_physics as ep
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.genes import Values
from evogym_search.learners import Arena
from evogym_search.learners.objective import Moments, Numbers
from evogym_search.learners.program import TALLIES, Program, Training
from evogym_search.learners.settings import PpoSettings

# On a CPU and elsewhere: the environments of one call, and the steps between two returns to Python.
_ENVS_AT_ONCE = 32, 8192
_STEPS_AT_ONCE = 2**17, 2**24
_NORMALISERS = {"input": "inputs", "return": "returns"}


def _for_this_device(sizes: tuple[int, int]) -> int:
    return sizes[jax.default_backend() != "cpu"]


def learned_in(training: Training) -> Values:
    moments = {name: getattr(training, field)._asdict() for name, field in _NORMALISERS.items()}
    return training.weights | {f"{n}_{k}": v for n, own in moments.items() for k, v in own.items()}


class Trainer:
    def __init__(self, settings: PpoSettings, arena: Arena, policy: LearnedPolicy) -> None:
        self._settings, self._arena, self._policy = settings, arena, policy
        self._is_shared = settings.inherit == "shared"
        self._envs = settings.envs * (arena.robots if self._is_shared else 1)  # of one policy
        most_policies = 1 if self._is_shared else arena.robots
        self._at_once = int(
            np.clip(_for_this_device(_ENVS_AT_ONCE) // self._envs, 1, most_policies)
        )
        self.steps_per_update = self._envs * settings.decisions * policy.repeat

    def longest_stretch(self, policies: int) -> int:
        """In updates."""
        return max(1, _for_this_device(_STEPS_AT_ONCE) // (policies * self.steps_per_update))

    def _program(self, body: np.ndarray) -> Program:
        settings, arena, links = self._settings, self._arena, self._arena.connections
        options = {
            name: getattr(arena, name) for name in ("constants", "backend", "max_sink_depth")
        }
        options |= {"jitter": settings.jitter, "precision": settings.precision}
        return Program(
            task=arena.task,
            policy=self._policy,
            axes=(*arena.action_shape, 1)[2],
            batch_options=tuple(options.items()),
            cut_robot=None if links is None else (_as_tuples(body), _as_tuples(links)),
            decisions=settings.decisions,
            epochs=settings.epochs,
            minibatches=self._envs * settings.decisions // settings.minibatch,
            clip_value=settings.clip_value,
            normalise_rewards=settings.normalise_rewards,
            bootstrap=settings.bootstrap,
        )

    def begin(self, rng: Generator, bodies: np.ndarray, genes: Values, starts: Values) -> Training:
        """`starts` has a policy for each robot, or one for all."""
        count, arena = len(starts["log_std"]), self._arena
        shape = count, self._envs
        robots = np.resize(np.arange(len(bodies)).reshape(count, -1).T, shape[::-1]).T
        driven = bodies[robots]
        if arena.case_bodies is not None:
            driven = arena.case_bodies[np.resize(np.arange(len(arena.case_bodies)), shape)]
        weights = {k: v for k, v in starts.items() if k.startswith(("actor", "critic", "log_std"))}
        moments = {
            field: Moments(*(starts[f"{name}_{part}"] for part in Moments._fields))
            for name, field in _NORMALISERS.items()
        }
        counts, reals = np.zeros(count, np.int32), np.zeros(shape, np.float32)
        no_moves = jax.tree.map(np.zeros_like, weights)
        # First episodes of all lengths, so that an update sees every part of the course.
        cuts = rng.integers(1, arena.task.max_steps + 1, shape, np.int32) * self._settings.bootstrap
        return Training(
            bodies=driven.astype(np.int32),
            genes={name: values[robots].astype(np.float32) for name, values in genes.items()},
            weights=weights,
            **moments,
            adam=optax.ScaleByAdamState(counts, no_moves, no_moves),
            episodes=[np.zeros((*shape, *x.shape[2:]), x.dtype) for x in self._episode(bodies[0])],
            has_begun=np.zeros(count, bool),
            before=np.zeros((*driven.shape, 2), np.float32),
            earned=reals,
            goal=reals,
            waited=np.zeros(shape, np.int32),
            discounted=reals,
            cut_at=cuts,
            key=rng.integers(2**32, size=(count, 2), dtype=np.uint32),
            updates=counts,
            updates_due=counts,
            progress=reals[:, 0],
            steps=counts,
            ended=counts,
            falls=counts,
            ended_returns=reals[:, 0],
        )

    def _episode(self, body: np.ndarray) -> list[Any]:
        if "_shapes" not in vars(self):
            with ep.use_precision(self._settings.precision):
                self._shapes = jax.eval_shape(self._program(body).stored_start, body[None, None])
        return self._shapes

    @staticmethod
    def restored(saved: Any) -> Training:
        """From the dicts that a checkpoint turns it into."""
        if isinstance(saved, Training):
            return saved
        return Training(
            **saved
            | {field: Moments(**saved[field]) for field in _NORMALISERS.values()}
            | {"adam": optax.ScaleByAdamState(**saved["adam"])}
            | {"episodes": [saved["episodes"][str(i)] for i in range(len(saved["episodes"]))]}
        )

    def train(self, training: Training, updates: int, progress_per_update: float) -> Training:
        given = {name: getattr(self._settings, name) for name in Numbers._fields[:-1]}
        numbers = jax.tree.map(
            np.float32, Numbers(**given, progress_per_update=progress_per_update)
        )
        training = training._replace(
            updates_due=training.updates + np.int32(updates),
            **{name: np.zeros_like(getattr(training, name)) for name in ("steps", *TALLIES)},
        )
        program = self._program(training.bodies[0, 0])
        with ep.use_precision(self._settings.precision):
            return ep.run_in_chunks(program, training, numbers, self._at_once)


def _as_tuples(table: np.ndarray) -> tuple[Any, ...]:
    return tuple(map(tuple, table.tolist()))
