import json
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.experiment.tasks import _lasting
from helpers import compilations, random_bodies

pytestmark = pytest.mark.usefixtures("native")

CASES = Path(__file__).parents[1] / "cases"
SHORT_WALK = _lasting(ep.get_task("Walker-v0"), 40)
BODIES, PARAMS = random_bodies(5), es.Oscillator().sample(5)


def evaluate(**options):
    return es.evaluate(SHORT_WALK, BODIES, es.Oscillator(), PARAMS, **options)


def test_fitness_favours_finishing_sooner_and_refuses_failures():
    ends_early = ep.Task(
        id="rise",
        world=SHORT_WALK.world,
        spawn=(1, 1),
        max_steps=20,
        reward=lambda before, after: jnp.zeros(()),
        end_rules=[ep.EndRule(lambda view: view.robot.size[1] > 0.56, 1.0)],
    )
    bodies = np.full((4, 5, 5), ep.V_ACT)
    bodies[3] = ep.SOFT
    params = {
        "frequency": np.zeros(4),
        "phase": np.zeros((4, 5, 5)),
        "bias": np.array([1.0, 0.2, -1.0, 1.0])[:, None, None] * np.ones((5, 5)),
    }
    result = es.evaluate(ends_early, bodies, es.Oscillator(), params)
    assert result.reward[:3].tolist() == [1, 1, 0]
    assert result.steps[0] < result.steps[1] < 20
    np.testing.assert_allclose(result.fitness[:2], 1 + 10 * (1 - result.steps[:2] / 20))
    assert result.fitness[2:].tolist() == [0, -np.inf]


class Replay:
    def start(self, actions):
        return None

    def act(self, actions, state, view, step):
        return None, actions[step]


@pytest.mark.parametrize(("name", "is_refused"), [("sinking", True), ("walker_finisher", False)])
def test_the_guard_refuses_the_exploit_and_not_an_honest_gait(name, is_refused):
    case = json.loads((CASES / f"{name}.json").read_text())
    bodies, replay = np.array([case["body"]]), Replay()
    actions = ep.to_cell_actions(bodies[0], case["actions"])[None]
    guarded = es.evaluate(case["task"], bodies, replay, actions, max_steps=actions.shape[1])
    free = es.evaluate(
        case["task"], bodies, replay, actions, max_steps=actions.shape[1], guard=False
    )
    assert free.reward[0] == pytest.approx(case["evogym"]["reward"], abs=1e-6)
    assert (guarded.status[0] == ep.Status.SUNK) == is_refused
    assert guarded.fitness[0] == (-np.inf if is_refused else free.fitness[0])


def test_cases_are_reduced_and_compile_nothing_new():
    evaluate()
    moon = ep.evogym_physics_constants()._replace(gravity=18.0)
    cases = [*es.jittered_cases(2), es.Case(constants=moon), es.Case(body=BODIES[0], max_steps=9)]
    with compilations() as compiled:
        alone = np.array([evaluate(cases=[case]).reward for case in cases])
        mean, worst, median = (evaluate(cases=cases, reducer=r) for r in ("mean", "min", np.median))
    assert not compiled
    assert len(np.unique(alone)) == 20
    assert isinstance(mean.fitness, np.ndarray)
    np.testing.assert_array_equal(mean.fitness, alone.mean(axis=0))
    np.testing.assert_array_equal(worst.fitness, alone.min(axis=0))
    np.testing.assert_array_equal(median.fitness, np.median(alone, axis=0))
    np.testing.assert_array_equal(worst.reward, alone.mean(axis=0))
    assert mean.steps.tolist() == [129] * 5


def test_one_failed_case_fails_every_objective():
    def objectives(measures):
        return np.column_stack([measures.reward, -measures.energy / measures.voxels])

    sound = evaluate(fitness=objectives)
    np.testing.assert_array_equal(sound.fitness, objectives(sound))
    buried = evaluate(fitness=objectives, cases=[es.Case(), es.Case(offset=(0.05, -0.05))])
    assert (buried.status == ep.Status.SUNK).all()
    assert (buried.fitness == -np.inf).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fitness": lambda measures: 1.0}, r"Give \(5,\)"),
        ({"cases": []}, "one or more"),
        ({"reducer": "best"}, "mean, min, sum"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ep.InputError, match=message):
        evaluate(**options)
