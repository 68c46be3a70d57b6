"""Rollouts and updates for several policies at once, as one function for jit."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

import evogym_physics as ep
from evogym_search.controllers import player
from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.learners.objective import (
    Moments,
    Numbers,
    Samples,
    advantages_of,
    log_odds_of,
    loss_of,
)

REFUSAL_COST = 3.0  # what EvoGym charges for a fall
_LEAST_GAIN = 0.1  # of the return; on a course, a voxel
_LARGEST_REWARD = 10.0  # in standard deviations of the discounted return
_REFUSED = np.array([ep.Status.NON_FINITE, ep.Status.SUNK, ep.Status.BUFFER_FULL])
TALLIES = "ended", "falls", "ended_returns"  # of episodes, in Training


class Training(NamedTuple):
    """A row for each policy. What belongs to its environments has a second axis for them."""

    bodies: Any
    genes: Any
    weights: Any
    inputs: Moments
    returns: Moments  # discounted ones, whose spread scales the rewards
    adam: Any
    episodes: Any  # the leaves of the batch's state
    has_begun: Any  # if not, `episodes` are zeros
    before: Any  # what the policy remembers of its last decision
    earned: Any  # so far in the episode
    goal: Any  # what it must earn, to count as getting on ...
    waited: Any  # ... and the steps since it last did
    discounted: Any
    cut_at: Any  # the step at which an episode is broken off, or 0
    key: Any
    updates: Any  # in this lesson
    updates_due: Any
    progress: Any  # of the decay, besides what this lesson's updates add
    steps: Any  # these four count within one call
    ended: Any
    falls: Any
    ended_returns: Any


class _Decisions(NamedTuple):
    inputs: Array
    actions: Array
    rewards: Array
    has_ended: Array
    last_values: Array


def paid(rewards: Array, earned: Array, status: Array) -> Array:
    """A refused episode gives back what it has earned, and is charged as for a fall."""
    return jnp.where(jnp.isin(status, _REFUSED), -jnp.maximum(earned, 0) - REFUSAL_COST, rewards)


def fall_cost(task: ep.Task) -> float:
    """The least that one of the task's end rules charges, or 0 if none does."""
    return min((-rule.amount for rule in task.end_rules if rule.amount < 0), default=0.0)


def _decayed(rows: Training, numbers: Numbers) -> Array:
    """For each policy, from 0 to 1."""
    share = rows.progress + rows.updates * numbers.progress_per_update
    return jnp.minimum(share, 1).astype("float32")


def _settled(rows: Training, numbers: Numbers) -> Array:
    """From 0 to 1 in the decay's second half, in which training grows like the real episodes."""
    return jnp.maximum(2 * _decayed(rows, numbers) - 1, 0)


def _is_out_of_patience(rows: Training, numbers: Numbers, waited: Array) -> Array:
    """It ends halfway through the settling, so that a robot also learns where to stop for good."""
    is_in_force = (numbers.patience > 0) & (_settled(rows, numbers) < 0.5)
    return is_in_force[:, None] & (waited >= numbers.patience)


def _flat(tree: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf.reshape(np.prod(leaf.shape[:2]), *leaf.shape[2:]), tree)


def _is_key(leaf: Any) -> bool:
    return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


@dataclass(frozen=True, kw_only=True)
class Program:
    """All that is compiled in. Equal ones share a compilation."""

    task: ep.Task
    policy: LearnedPolicy
    axes: int
    batch_options: tuple[tuple[str, Any], ...]  # for make_batch
    cut_robot: tuple[Any, Any] | None  # the body and links, if it leaves some neighbours unlinked
    decisions: int
    epochs: int
    minibatches: int
    clip_value: bool
    normalise_rewards: bool
    bootstrap: bool

    def _batch(self, bodies: Array) -> ep.Batch:
        if self.cut_robot is None:
            return ep.make_batch(self.task, _flat(bodies), **dict(self.batch_options))
        body, links = map(np.array, self.cut_robot)
        copies = np.broadcast_to(body, _flat(bodies).shape)
        return ep.make_batch(self.task, copies, connections=links, **dict(self.batch_options))

    def stored_start(self, bodies: Array) -> list[Array]:
        """For its shapes."""
        return self._stored(self._batch(bodies).reset()[1], bodies)

    @staticmethod
    def _stored(state: ep.EpisodeState, bodies: Array) -> list[Array]:
        leaves = (jax.random.key_data(x) if _is_key(x) else x for x in jax.tree.leaves(state))
        return [leaf.reshape(*bodies.shape[:2], *leaf.shape[1:]) for leaf in leaves]

    def __call__(self, rows: Training, numbers: Numbers) -> Training:
        """Updates every policy until it has had `updates_due`."""
        batch, given = self._batch(rows.bodies), rows
        likes, structure = jax.tree.flatten(jax.eval_shape(batch.reset)[1])
        pairs = zip(likes, _flat(rows.episodes), strict=True)
        leaves = [jax.random.wrap_key_data(x) if _is_key(like) else x for like, x in pairs]
        first_keys = jax.vmap(lambda key: jax.random.fold_in(key, 0))(rows.key)
        keys = jax.vmap(lambda key: jax.random.split(key, rows.earned.shape[1]))(first_keys)
        is_new = jnp.repeat(~rows.has_begun, rows.earned.shape[1])
        state = batch.restart(_flat(keys), jax.tree.unflatten(structure, leaves), is_new)[1]
        rows = jax.lax.while_loop(
            lambda rows: (rows.updates < rows.updates_due).any(),
            partial(self._update, batch, numbers),
            rows._replace(episodes=state),
        )
        episodes = self._stored(rows.episodes, given.bodies)
        return rows._replace(episodes=episodes, has_begun=jnp.ones_like(rows.has_begun))

    def _update(self, batch: ep.Batch, numbers: Numbers, rows: Training) -> Training:
        envs, grid = rows.bodies.shape[1], rows.bodies.shape[2:]

        def draw(key: Array, update: Array) -> tuple[Array, Array, Array]:
            acting, starting, shuffling = jax.random.split(jax.random.fold_in(key, update + 1), 3)
            noise = jax.random.normal(acting, (self.decisions, envs, *grid, self.axes), "float32")
            return noise, jax.random.split(starting, (self.decisions, envs)), shuffling

        noise, starts, shuffles = jax.vmap(draw, out_axes=(1, 1, 0))(rows.key, rows.updates)
        rows, made = jax.lax.scan(partial(self._decide, batch, numbers), rows, (noise, starts))
        last = self._normalised(rows, self._sense(batch, rows)[0])
        made, noise = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), (made, noise))
        rates = numbers.rate + _decayed(rows, numbers) * (numbers.final_rate - numbers.rate)
        each = (rows.weights, rows.adam), (rows.bodies, made, noise, last, rates, shuffles)

        def improve(one: Any) -> Any:
            is_due, (old, rollout) = one  # padding is not
            return jax.lax.cond(is_due, lambda: self._improve(numbers, *old, *rollout), lambda: old)

        # On a CPU, one policy's matrices stay in the cache, and plain products are the fastest.
        at_once = None if jax.default_backend() == "cpu" else len(rates)
        due = rows.updates < rows.updates_due
        weights, adam = jax.lax.map(improve, (due, each), batch_size=at_once)
        if numbers.final_log_std is not None:
            first, last = numbers.initial_log_std, numbers.final_log_std
            most = first + _settled(rows, numbers) * (last - first)
            weights["log_std"] = jax.vmap(jnp.minimum)(weights["log_std"], most)
        return rows._replace(weights=weights, adam=adam, updates=rows.updates + 1)

    def _sense(self, batch: ep.Batch, rows: Training) -> Any:
        """For each environment: the policy's raw inputs, its next `before`, and the gait."""

        def sense(view: ep.View, genes: Any, before: Array) -> Any:
            known = jnp, self.policy, genes
            gait = player.gait(*known, view.step, view.body.shape)
            return *player.sense(*known, self.policy.seen(view), before, view.step), gait

        sensed = batch.map_views(sense, rows.episodes, *_flat((rows.genes, rows.before)))
        return [x.astype("float32").reshape(*rows.earned.shape, *x.shape[1:]) for x in sensed]

    def _normalised(self, rows: Training, raw: Array) -> Array:
        mean, variance, _ = rows.inputs
        return player.normalised(jnp, self.policy, raw, mean[:, None], variance[:, None])

    def _value(self, weights: Any, inputs: Array) -> Array:
        return player.layers(jnp, self.policy, weights, "critic", inputs)[..., 0]

    def _means(self, weights: Any, inputs: Array, grid: tuple[int, ...]) -> Array:
        return player.actor(jnp, self.policy, weights, inputs, grid)

    def _decide(
        self, batch: ep.Batch, numbers: Numbers, rows: Training, drawn: tuple[Array, Array]
    ) -> tuple[Training, _Decisions]:
        """One action in every environment, held for `repeat` steps. Ended episodes restart."""
        (noise, starts), policy, shape = drawn, self.policy, rows.earned.shape
        raw, before, gait = self._sense(batch, rows)
        if policy.normalise:
            rows = rows._replace(inputs=jax.vmap(Moments.joined)(rows.inputs, raw))
        inputs = self._normalised(rows, raw)
        means = jax.vmap(partial(self._means, grid=batch.bodies.shape[1:]))(rows.weights, inputs)
        actions = means + jax.vmap(jnp.multiply)(jnp.exp(rows.weights["log_std"]), noise)
        cells = _flat(policy.action_offset + policy.action_scale * (gait + actions))

        def step(_: Array, carry: tuple[Any, Array]) -> tuple[Any, Array]:
            _, state, reward, _ = batch.step(carry[0], cells if self.axes > 1 else cells[..., 0])
            return state, carry[1] + reward.astype("float32").reshape(shape)

        first = rows.episodes, jnp.zeros_like(rows.earned)
        state, rewards = jax.lax.fori_loop(0, policy.repeat, step, first)
        status, steps = state.status.reshape(shape), state.steps.reshape(shape)
        rewards = paid(rewards, rows.earned, status)
        # Another end rule, such as a finish, charges nothing that could be waived.
        fell = (status == ep.Status.END_RULE) & (rewards < -fall_cost(self.task) / 2)
        is_over = (status != ep.Status.RUNNING) & (status != ep.Status.INVALID_BODY)
        earned, taken = rows.earned + rewards, steps - rows.episodes.steps.reshape(shape)
        gets_on = earned >= rows.goal
        waited = jnp.where(gets_on, 0, rows.waited + taken)
        gave_up = ~is_over & _is_out_of_patience(rows, numbers, waited)
        is_over |= gave_up
        is_cut = ~is_over & (rows.cut_at > 0) & (steps >= rows.cut_at)
        has_ended = is_over | is_cut
        rows = rows._replace(
            episodes=state,
            before=before,
            goal=jnp.where(has_ended, 0, jnp.where(gets_on, earned + _LEAST_GAIN, rows.goal)),
            waited=jnp.where(has_ended, 0, waited),
        )

        goes_on = is_cut | ((status == ep.Status.TIME_LIMIT) & self.bootstrap)
        last_values = jnp.zeros_like(rewards)
        if self.bootstrap:

            def values() -> Array:
                last = self._normalised(rows, self._sense(batch, rows)[0])
                return jnp.where(goes_on, jax.vmap(self._value)(rows.weights, last), 0)

            last_values = jax.lax.cond(goes_on.any(), values, lambda: jnp.zeros_like(rewards))

        waived = numbers.daring * (1 - _settled(rows, numbers))
        rewards += fall_cost(self.task) * (waived[:, None] * (fell | gave_up) - gave_up)
        discounted = numbers.discount * rows.discounted + rewards
        if self.normalise_rewards:
            rows = rows._replace(returns=jax.vmap(Moments.joined)(rows.returns, discounted))
            rewards /= jnp.sqrt(rows.returns.variance[:, None] + 1e-8)
            rewards = jnp.clip(rewards, -_LARGEST_REWARD, _LARGEST_REWARD)
        restart = partial(batch.restart, _flat(starts), state, _flat(has_ended))
        rows = rows._replace(
            episodes=jax.lax.cond(has_ended.any(), lambda: restart()[1], lambda: state),
            earned=jnp.where(has_ended, 0, earned),
            discounted=jnp.where(has_ended, 0, discounted),
            cut_at=jnp.where(has_ended, 0, rows.cut_at),
            steps=rows.steps + taken.sum(axis=1, dtype=rows.steps.dtype),
            ended=rows.ended + is_over.sum(axis=1, dtype=rows.ended.dtype),
            falls=rows.falls + fell.sum(axis=1, dtype=rows.falls.dtype),
            ended_returns=rows.ended_returns + jnp.where(is_over, earned, 0).sum(axis=1),
        )
        return rows, _Decisions(inputs, actions, rewards, has_ended, last_values)

    def _samples(
        self,
        numbers: Numbers,
        weights: Any,
        bodies: Array,
        made: _Decisions,
        noise: Array,
        last: Array,
    ) -> Samples:
        values = self._value(weights, jnp.concatenate([made.inputs, last[None]]))
        advantages = advantages_of(made.rewards, values, made.has_ended, made.last_values, numbers)
        axes = [(bodies == code) | (bodies == ep.CONTRACTILE) for code in (ep.H_ACT, ep.V_ACT)]
        is_driven = jnp.stack(axes, axis=-1).any(axis=-1, keepdims=True)
        is_driven = jnp.broadcast_to(
            jnp.stack(axes, -1) if self.axes > 1 else is_driven, noise.shape
        )
        samples = Samples(
            made.inputs,
            made.actions,
            is_driven,
            log_odds_of(noise, weights["log_std"], is_driven),
            values[:-1],
            (advantages - advantages.mean()) / (advantages.std() + 1e-5),
            advantages + values[:-1],
        )
        return _flat(samples)

    def _improve(self, numbers: Numbers, weights: Any, adam: Any, *rollout: Any) -> tuple[Any, Any]:
        """The epochs of one policy's update."""
        *played, rate, key = rollout
        samples = self._samples(numbers, weights, *played)
        optimiser = optax.chain(
            optax.clip_by_global_norm(numbers.max_gradient_norm),
            optax.scale_by_adam(eps=numbers.adam_epsilon),
        )

        def loss(weights: Any, some: Samples) -> Array:
            means = self._means(weights, some.inputs, some.actions.shape[1:3])
            values = self._value(weights, some.inputs)
            return loss_of(means, weights["log_std"], values, some, numbers, self.clip_value)

        def descend(carry: tuple[Any, Any], chosen: Array) -> tuple[tuple[Any, Any], None]:
            weights, adam = carry
            some = jax.tree.map(lambda leaf: leaf.at[chosen].get(mode="promise_in_bounds"), samples)
            moves, (_, adam) = optimiser.update(
                jax.grad(loss)(weights, some), (optax.EmptyState(), adam)
            )
            return (jax.tree.map(lambda old, move: old - rate * move, weights, moves), adam), None

        count = len(samples.returns)
        orders = jax.vmap(partial(jax.random.permutation, x=count))(
            jax.random.split(key, self.epochs)
        )
        minibatches = orders.reshape(self.epochs * self.minibatches, -1)
        return jax.lax.scan(descend, (weights, adam), minibatches)[0]
