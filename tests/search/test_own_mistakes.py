"""Mistakes in a user's controller, body or task, on the command line and from Python."""

import dataclasses
import math
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from run_helpers import SMALL

BODIES, PARAMS = np.full((1, 1, 1), ep.H_ACT), {"a": np.zeros((1, 1, 1))}
IN_JAX = r"test_own_mistakes.py, line \d+: JAX traces .* jax.numpy"


class Idle(es.Controller):
    def genes(self, shape):
        return {"a": es.Real(shape)}


class InNumpy(Idle):
    def act(self, params, state, view, step):
        return state, np.sin(params["a"])


class Blind(Idle):
    def act(self, params, step):
        return None, params["a"]


class Stateless(Idle):
    def act(self, params, state, view, step):
        return params["a"]


class Unstarted(Idle):
    def act(self, params, state, view, step):
        return step, params["a"]


def plain(params, state, view, step):
    return state, params["a"]


class Shapeless(es.BodyEncoding):
    def genes(self):
        return {"a": es.Real((*self.shape, len(self.codes)))}


class BodyInNumpy(Shapeless):
    def scores(self, genome):
        scores = np.zeros(genome["a"].shape)
        scores[0, 0, 0] = genome["a"].sum()
        return scores


class Orphan(BodyInNumpy):
    def __init__(self):
        pass


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("controller=InNumpy", "JAX traces InNumpy.act"),
        ("controller=Blind", "Blind.act must take (self, params, state, view, step)"),
        ("controller=plain", "subclass evogym_search.Controller"),
        ("body=BodyInNumpy", "JAX traces BodyInNumpy.scores"),
        ("body=plain", "subclass evogym_search.BodyEncoding"),
        ("body=Blind", "subclass evogym_search.BodyEncoding"),
        ("body=Orphan", "Orphan.__init__ must take **settings"),
    ],
)
def test_the_command_gives_one_line_and_writes_nothing(cli, setting, message):
    result = cli(*SMALL, setting.replace("=", f"={__file__}:"), "run_dir=run")
    (line,) = result.err.splitlines()
    assert message in line
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("controller", "message"),
    [
        (Idle(), "Idle lacks `act`"),
        (object(), "lacks `start`"),
        (InNumpy, r"Give an instance: InNumpy\(\)"),
        (InNumpy(), IN_JAX),
        (Blind(), r"a function of \(params, state, view, step\)"),
        (Stateless(), "return state, actions"),
        (Unstarted(), "state starts as None"),
        (plain, "is a plain function"),
    ],
)
def test_a_controller_given_in_python_is_explained(controller, message):
    with pytest.raises(ep.InputError, match=message):
        es.evaluate("Walker-v0", BODIES, controller, PARAMS)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (Shapeless(), "lacks `scores`"),
        (BodyInNumpy(), IN_JAX),
        (Orphan(), r"super\(\).__init__"),
        (plain, "subclass of evogym_search.BodyEncoding"),
    ],
)
def test_a_body_given_in_python_is_explained(body, message):
    with pytest.raises(ep.InputError, match=message):
        es.GenomeSpace(body, es.Oscillator())


def walker(**changes):
    return dataclasses.replace(ep.get_task("Walker-v0"), **changes)


def test_a_tasks_functions_are_explained():
    with pytest.raises(ep.InputError, match=r"a function of \(before, after\)"):
        walker(reward=lambda view: 0)
    with pytest.raises(ep.InputError, match=IN_JAX):
        ep.check_task(walker(end_rules=[ep.EndRule(lambda v: v.robot.x > 1 or v.step > 9, 1)]))
    with pytest.raises(ep.InputError, match=IN_JAX):
        ep.make(walker(observation=[lambda view: math.sin(view.robot.x)]), BODIES[0])
    in_numpy = walker(reward=lambda before, after: np.sqrt(after.robot.x))
    with pytest.raises(ep.InputError, match=IN_JAX):
        ep.evaluate_actions(in_numpy, BODIES, jnp.ones((1, 2, 1, 1)))
