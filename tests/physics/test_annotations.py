"""The shapes and dtypes that the public types declare are those of real values."""

import inspect
import typing
from functools import cached_property

import jax
import numpy as np
import pytest
from jaxtyping import AbstractArray, jaxtyped

import evogym_physics as ep
from evogym_physics.tasks.view import ObjectView
from evogym_physics.types import FrictionMemory
from helpers import PINCHED, built, random_bodies, waves


def array_types(hint):
    options = typing.get_args(hint) or [hint]
    return [kind for kind in options if inspect.isclass(kind) and issubclass(kind, AbstractArray)]


def shaped_members(kind):
    """Its fields and properties that declare a shape."""
    hints = dict(typing.get_type_hints(kind))
    for name, member in vars(kind).items():
        if isinstance(member, property | cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            hints[name] = typing.get_type_hints(getter).get("return")
    return {name: types[0] for name, hint in hints.items() if (types := array_types(hint))}


def check(value):
    """Returns what it checked. A name stands for one size throughout a value."""
    found = {name: getattr(value, name) for name in shaped_members(type(value))}
    found = {name: array for name, array in found.items() if array is not None}
    with jaxtyped("context"):
        for name, array in found.items():
            declared = shaped_members(type(value))[name]
            assert isinstance(array, declared), f"{name}: {jax.typeof(array)} is no {declared}"
    return {(type(value), name) for name in found}


def examples():
    bodies = random_bodies(3)
    batch = ep.make_batch("Carrier-v0", bodies, jitter=0.01)
    state = batch.reset()[1]
    yield from (batch, state, state.motion)
    views = []
    batch.map_views(lambda view: views.extend(map(check, (view, view.robot, view.item))), state)
    yield from views
    recorded = {"record_actions": True, "record_positions": True}
    yield ep.evaluate_actions("Walker-v0", bodies, waves(bodies, 2), **recorded)

    env = ep.make("Walker-v0", PINCHED)
    trajectory = ep.record(env, np.ones((2, env.n_actuators)))
    yield from (env.reset()[1], trajectory, trajectory.at(np.zeros(7)), *trajectory[:2])

    world = built(robot=(PINCHED, 0, 1), ramp=([[5, 7]], 0, 0))
    yield from (table for table in world if hasattr(table, "_fields"))
    yield FrictionMemory(*(getattr(world.sim_state, name) for name in FrictionMemory._fields))
    plan = ep.make_plan(world.sim_state, world.topology, world.constants)
    motion = ep.Motion.of(world.sim_state, world.constants)
    yield jax.jit(ep.step)(plan, motion, world.sim_state.spring_rest_length)[1]


def test_every_declared_shape_is_that_of_a_real_value(float64):
    checked = set().union(*(each if isinstance(each, set) else check(each) for each in examples()))
    public = [getattr(ep, name) for name in ep.__all__]
    kinds = [*filter(inspect.isclass, public), ObjectView, FrictionMemory]
    assert checked == {(kind, name) for kind in kinds for name in shaped_members(kind)}


def test_a_wrong_shape_is_noticed():
    points = jax.numpy.zeros((4, 2))
    with pytest.raises(AssertionError, match="velocities_true"):
        check(ep.Motion(points, points, points[:3]))
