"""The evosax algorithms behind our strategies, and variation under jit against that in NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from evosax.algorithms.population_based.base import PopulationBasedAlgorithm
from scipy.stats import ks_2samp

import evogym_search as es
from evogym_search import trees
from evogym_search.genes import dice
from evogym_search.strategies import GeneticAlgorithm, MapElites, genetic, map_elites
from evogym_search.strategies.genetic.base import Pool
from evogym_search.strategies.genetic.fronts import fronts_of
from evogym_search.strategies.pareto import front_numbers

pytestmark = pytest.mark.usefixtures("float64")

SPACE = es.GenomeSpace(es.DirectBody(grid=(3, 3)), es.Oscillator(), jit=True)


def test_variation_under_jit_is_distributed_as_in_numpy(monkeypatch):
    monkeypatch.setattr(dice, "_BLOCK", 512)
    controller, count = es.Stages(task="Jumper-v0", stage_steps=250), 1500
    space = es.GenomeSpace(es.DirectBody(grid=(3, 4)), controller, patch_share=0.5)

    def lives(rng, rows):
        first = space.sample(rng, len(rows))
        crossed = space.cross(rng, first, trees.take(first, slice(None, None, -1)))
        late = controller.mutate_from(rng, first["controller"], rng.integers(500, size=len(rows)))
        return first, crossed, space.mutate(rng, first, rows % 2 == 0), first | {"controller": late}

    def features(first, *changed):
        for name, values in trees.flatten(first).items():
            flat = np.reshape(values, (count, -1))
            yield from (flat[:, 0], flat[:, -1], flat.std(axis=1))
            for others in changed:
                yield abs(trees.flatten(others)[name].reshape(count, -1) - flat).sum(axis=1)

    in_numpy = dice.in_blocks(np.random.default_rng(0), count, lives)
    key = dice.key_from(np.random.default_rng(0))
    jitted = jax.device_get(jax.jit(lambda key: dice.in_blocks(dice.Dice(key), count, lives))(key))
    pairs = zip(features(*in_numpy), features(*jitted), strict=True)
    assert min(ks_2samp(*np.round(pair, 9), method="asymp").pvalue for pair in pairs) > 1e-4
    assert len(np.unique(jitted[0]["controller"]["frequency"])) > 0.99 * count  # no block repeats
    is_new = (space.decode(jitted[0]) != space.decode(jitted[2])).any(axis=(1, 2))
    assert is_new[::2].mean() > 0.99
    assert not is_new[1::2].any()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (genetic.RacingIslands, {"islands": 2, "rescores": True}),
        (genetic.ParetoSelection, {}),
        (genetic.MuPlusLambda, {}),
        (genetic.EliteArchive, {"room": 6}),
    ],
)
def test_an_algorithm_runs_whole_under_scan_as_evosaxs_do(kind, settings):
    algorithm = kind(space=SPACE, population=32, **settings)
    assert isinstance(algorithm, PopulationBasedAlgorithm)

    def scored(genomes):
        cells, params = genomes["body"]["cells"], algorithm.default_params
        losses = (cells != 3).sum(axis=(1, 2)) + abs(genomes["controller"]["frequency"] - 1)
        traits = {"bins": cells[:, 0, :1]} if kind is genetic.EliteArchive else {}
        return losses.at[0].set(jnp.nan), params.replace(traits=traits)

    def generation(state, key):
        genomes, state = algorithm.ask(key, state, algorithm.default_params)
        losses, params = scored(genomes)
        return algorithm.tell(key, genomes, losses, state, params)[0], None

    key = dice.key_from(rng := np.random.default_rng(0))
    genomes = jax.tree.map(jnp.asarray, SPACE.sample(rng, 5))
    first = algorithm.init(key, genomes, *scored(genomes))
    last, _ = jax.lax.scan(generation, first, jax.random.split(key, 80))
    assert first.best_fitness > 4
    assert last.best_fitness < 0.5
    assert (algorithm.get_best_solution(last)["body"]["cells"] == 3).all()


def test_fronts_on_the_device_are_moocores():
    scores = np.random.default_rng(0).integers(6, size=(300, 3)).astype(float)
    np.testing.assert_array_equal(fronts_of(jnp.asarray(-scores.T)), front_numbers(scores))


def test_nsga2_keeps_the_ends_of_a_front_and_then_the_least_crowded():
    algorithm = genetic.ParetoSelection(space=SPACE, population=8, age=False)
    first = np.array([5.0, 0, 1, 10, np.inf, 1.1, 8, 9])
    others = np.append(10 - first[:-1], 9)  # the last is dominated
    notes = {"other_losses": others[:, None], "founded": np.zeros(8, int)}
    rows, stays = jax.jit(algorithm._preferred)(Pool(first, notes), 1)
    assert (rows.tolist(), stays.all()) == ([1, 3, 0, 6], True)


def told(strategy, rng, generation, offset=-9):
    genomes = strategy.ask(rng).genomes
    bodies, fitness = SPACE.decode(genomes), genomes["controller"]["frequency"] + offset
    ids, ones = 16 * generation + np.arange(16), np.ones(16)
    measures = es.Evaluation(fitness, fitness, *[ones] * 8, bodies)
    strategy.tell(es.Individuals(ids, ones, genomes, bodies, fitness[:, None], fitness), measures)
    return strategy


def test_an_archive_that_grows_is_as_one_that_had_the_room(monkeypatch):
    def grown():
        settings = {"descriptors": ["rigid", "soft"], "bins": 6, "qd_floor": None}
        strategy, rng = MapElites(space=SPACE, population=16, **settings), np.random.default_rng(0)
        return [told(strategy, rng, generation) for generation in range(6)][-1]

    roomy = grown()
    monkeypatch.setattr(map_elites, "_FIRST_ROOM", 2)
    np.testing.assert_equal(grown().tables(), roomy.tables())
    floor = roomy.metrics()["qd_floor"]
    assert -9 < floor < -8.6
    assert roomy.metrics()["qd_score"] == pytest.approx((roomy.members().fitness - floor).sum())


def test_a_subclass_that_makes_its_own_children_is_obeyed():
    class Cloning(GeneticAlgorithm):
        def children(self, rng, parents, body_share):
            twins = parents.joined(parents)
            return es.Candidates(twins.genomes, [[id_, 0] for id_ in twins.ids], "clone")

    strategy = told(Cloning(space=SPACE, population=16), rng := np.random.default_rng(0), 0)
    parents = strategy.members().genomes["controller"]["phase"]
    asked = strategy.ask(rng)
    assert np.isin(asked.genomes["controller"]["phase"], parents).all()
    assert (asked.operators, np.shape(asked.parents)) == (["clone"] * 32, (32, 2))


def test_a_subclass_that_asks_for_few_robots_is_told_of_them():
    strategy = GeneticAlgorithm(space=SPACE, population=16, survivor_share=2, cases_change=True)
    told(strategy, rng := np.random.default_rng(0), 0)
    strategy.ask = strategy.founding
    assert sorted(told(strategy, rng, 1).members().ids) == list(range(16, 32))


def test_selection_is_exact_where_jax_is_in_float32():
    with jax.enable_x64(False):
        strategy = GeneticAlgorithm(space=SPACE, population=16)
        survivors = told(strategy, np.random.default_rng(0), 0, 1e9).members()
    assert (np.diff(survivors.fitness) < 0).all()


def test_only_built_in_variation_is_jitted_and_only_equal_spaces_share_compilations():
    class Late(es.Oscillator):
        def mutate_from(self, rng, params, steps):
            return params

    def space(controller=SPACE.controller, valid=None, **body):
        return es.GenomeSpace(es.DirectBody(grid=(3, 3), **body), controller, valid, jit=True)

    assert [s.is_jitted for s in (space(), space(Late()), space(valid=bool))] == [
        True,
        False,
        False,
    ]
    assert space() == SPACE
    assert SPACE not in (space(min_voxels=2), space(empty_share=0.5), space(es.Oscillator(gain=1)))
