import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.bodies import DirectBody, FixedBody
from evogym_search.genome import GenomeSpace
from evogym_search.strategies.ga import GeneticAlgorithm
from helpers import PINCHED

KEYS = jax.random.split(jax.random.key(0), 200)


@pytest.mark.parametrize(
    "settings",
    [
        {"grid": (5, 5)},
        {"grid": (12, 9), "empty_share": 0.6, "mutation_rate": 0.5},
        {"grid": (1, 2), "empty_share": 0.9, "palette": ["rigid", "soft", "contractile"]},
    ],
)
def test_every_drawn_and_mutated_body_is_valid(settings):
    encoding = DirectBody(**settings)

    @jax.jit
    @jax.vmap
    def family(key):
        parent = encoding.sample(key)
        return parent, encoding.mutate(jax.random.fold_in(key, 1), parent)

    parents, children = jax.device_get(family(KEYS))
    for body in (*parents, *children):
        ep.check_body(body)
    assert set(np.unique(children)) == ({0, 1, 2, 6} if "palette" in settings else {0, 1, 2, 3, 4})
    if "palette" not in settings:
        assert np.any(parents != children, axis=(1, 2)).mean() > 0.98


def test_the_ga_beats_random_sampling_and_names_true_parents():
    space = GenomeSpace(DirectBody(grid=(5, 5)), es.Oscillator())
    ga, generations = GeneticAlgorithm(32, space, restart_after=None), 40

    def loss(genomes):
        return np.sum(np.array(genomes["body"]) != PINCHED, axis=(1, 2)).astype(np.float32)

    state, phases, first_draws = ga.init(KEYS[0], ga.default_params), [], []
    fresh = state
    for generation in range(generations):
        genomes, state = ga.ask(KEYS[generation], state, ga.default_params)
        first_draws.append(loss(ga.ask(KEYS[generation], fresh, ga.default_params)[0]).min())
        phases.extend(np.array(genomes["controller"]["phase"]))
        losses = loss(genomes)
        losses[::7] = np.inf if generation % 2 else np.nan  # failures must not become parents
        if generation > 0:
            assert (state.parents % 32 % 7 != 0).all()
            inherited = np.array(phases)[np.array(state.parents)] == phases[-32:]
            assert inherited.mean() == pytest.approx(0.8, abs=0.06)  # a fifth mutate
        state, _ = ga.tell(KEYS[generation], genomes, losses, state, ga.default_params)
    assert state.best_fitness <= 3 < 10 <= min(first_draws)


def test_the_ga_starts_over_when_it_stalls_and_then_waits_longer():
    space = GenomeSpace(FixedBody(grid=(5, 5), robot=PINCHED), es.Oscillator())
    ga = GeneticAlgorithm(4, space, restart_after=2)
    state, random_generations = ga.init(KEYS[0], ga.default_params), []
    for generation in range(9):
        genomes, state = ga.ask(KEYS[generation], state, ga.default_params)
        random_generations += [generation] * bool((state.parents < 0).all())
        losses = np.full(4, -1 - 1e-4 * generation, np.float32)
        state, _ = ga.tell(KEYS[generation], genomes, losses, state, ga.default_params)
    assert random_generations == [0, 3, 7]


def test_fitness_favours_finishing_sooner_and_refuses_failures(native):
    walker = ep.get_task("Walker-v0")
    ends_early = ep.Task(
        id="rise",
        world=walker.world,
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
