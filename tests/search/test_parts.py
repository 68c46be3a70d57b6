"""Bodies, controllers and strategies: each alone, and the contract that binds every combination."""

import os
from dataclasses import replace
from functools import cache
from itertools import product

import jax
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search import trees
from evogym_search.config import Cases, parse_config
from evogym_search.config.building import build_part
from evogym_search.config.composing import compose, configs_folder
from evogym_search.experiment.assembly import build_experiment
from evogym_search.experiment.seeds import Stream
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.run import checkpoints, hosts
from evogym_search.run.generation import run_generation
from evogym_search.run.state import SearchState
from evogym_search.strategies.algorithms import _REFUSED, Algorithm, losses_of
from evogym_search.strategies.pareto import front_numbers
from helpers import PINCHED

pytestmark = pytest.mark.usefixtures("native", "float64")

# A part, set otherwise.
PRESETS = (
    *("muscle", "symmetric", "frame", "arch", "tongs", "opening", "finale", "steering", "pinch"),
    *("many_islands", "item_map"),
)
WITH_A_LEARNER = "body_policy", "voxel_policy", "paper_policy", "paper_ga", "cppn_neat"  # learning/


def options(group):
    """A new config file inherits the tests."""
    names = {path.stem for path in (configs_folder() / group).glob("*.yaml")}
    return sorted(names - {"auto", "custom", "evosax", *PRESETS, *WITH_A_LEARNER})


@cache
def settings_of(*choices):
    return compose(list(choices))


@cache
def shared_experiment(body, controller):
    settings = settings_of("recipe=plain", f"body={body}", f"controller={controller}")
    config = parse_config(settings, {"population": 8, "episode_steps": 40, "precision": "float64"})
    robot = Robot(PINCHED, ep.get_full_connectivity(PINCHED)) if body == "fixed" else None
    return build_experiment(config, Inputs(robot))


def experiment_of(body, controller, strategy, population=8, cases_change=False, **changes):
    experiment = shared_experiment(body, controller)
    settings = settings_of(f"strategy={strategy}")["strategy"] | changes
    if strategy == "islands":
        settings = settings | {"first_generation": 1} | changes
    if "std_schedule" in settings.get("options", {}):
        settings = parse_config(settings_of(f"strategy={strategy}")).strategy
    context = {"space": experiment.space, "population": population, "cases_change": cases_change}
    return replace(experiment, strategy=build_part("strategy", settings, **context))


def combinations():
    """All of them take minutes. A strategy gets a third, or one if evosax must compile for each."""
    pairs = list(product(options("body"), controllers := options("controller")))
    for index, strategy in enumerate(options("strategy")):
        compiles = "algorithm" in settings_of(f"strategy={strategy}")["strategy"]
        if os.environ.get("EVOGYM_ALL_COMBINATIONS"):
            chosen = pairs
        elif compiles:
            chosen = [pairs[(5 * index + 2) % len(pairs)]]
        else:  # each with every body and every controller
            chosen = [
                p for i, p in enumerate(pairs) if (i + i // len(controllers) + index) % 3 == 0
            ]
        yield from ((*pair, strategy) for pair in chosen)


def generations(experiment, state, count, evaluate=None):
    evaluate = evaluate or (lambda *robots: hosts.evaluate(experiment.scorer, *robots))
    return [run_generation(experiment, state, evaluate)[:2] for _ in range(count)]


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.parametrize(("body", "controller", "strategy"), list(combinations()))
def test_the_contract(body, controller, strategy, tmp_path):
    noisy = {"cases_change": controller == "knots"}
    first, state = experiment_of(body, controller, strategy, **noisy), SearchState()
    begun = generations(first, state, 3)
    checkpoints.save_checkpoint(tmp_path, first, state)
    left_alone = generations(first, state, 3)

    for asked, scored in begun + left_alone:
        count = scored.size if noisy["cases_change"] else 8
        assert scored.bodies.shape == (count, 5, 5)
        assert scored.objectives.shape == (count, 1)
        assert trees.length(scored.genomes) == count
        assert np.isfinite(scored.reward).all()  # so every body was valid
        assert asked.parents is None or np.hstack(asked.parents).max() < scored.ids[0]
    assert np.ptp(left_alone[-1][1].reward) > 0

    second = experiment_of(body, controller, strategy, **noisy)
    assert_same(generations(second, SearchState(), 2), begun[:2])
    assert_same(generations(second, checkpoints.load_checkpoint(tmp_path, second), 3), left_alone)


def cheap_objective(generation, bodies, params, in_full=False):
    """Near a given body and given phases. A seventh of the episodes fail, in every known way."""
    wrong = np.sum(bodies != PINCHED, axis=(1, 2)) + abs(params["phase"] - 1).sum(axis=(1, 2)) / 2
    blank = shared_experiment("direct", "oscillator").scorer.blank_evaluation((5, 5))
    measures = trees.take(blank, np.zeros(len(bodies), int))._replace(reward=-wrong, fitness=-wrong)
    measures.status[generation % 7 :: 7] = ep.Status.SUNK
    measures.fitness[3] = [np.nan, np.inf, -np.inf][generation % 3]
    if generation in (0, 9):
        measures.status[:] = ep.Status.NON_FINITE
    measures = es.evaluation.with_fitness(measures, None)
    return measures._replace(cases=(measures,))


@cache
def best_of(strategy, cases_change=False):
    experiment = experiment_of("direct", "oscillator", strategy, 32, cases_change)
    state = SearchState()
    history = generations(experiment, state, 60, cheap_objective)
    failed = {int(i) for _, scored in history for i in scored.ids[~np.isfinite(scored.fitness)]}
    parents = {
        *np.hstack(
            [i for asked, _ in history if asked.parents is not None for i in asked.parents] or [-1]
        )
    }
    assert not failed & parents or strategy == "two_level"  # which tunes a body that failed
    return state.best_fitness


@pytest.mark.parametrize("strategy", sorted(set(options("strategy")) - {"random"}))
def test_it_beats_random_sampling_in_spite_of_failures(strategy):
    assert best_of(strategy) > best_of("random") + 5


@pytest.mark.parametrize("strategy", ["ga", "afpo", "nsga2"])
def test_survivors_are_scored_afresh_when_the_cases_change(strategy):
    experiment = experiment_of("direct", "oscillator", strategy, 32, cases_change=True)
    (_, _), (_, before), (asked, after) = generations(experiment, SearchState(), 3, cheap_objective)
    again = np.array(asked.operators) == "survivor"
    assert again.sum() > 4
    assert after.size - again.sum() >= 16
    np.testing.assert_array_equal(
        after.bodies[again], before.bodies[np.array(asked.parents)[again] - 32]
    )
    assert set(experiment.strategy.members().ids) <= set(after.ids)


def test_the_ga_starts_over_when_it_stalls_and_then_waits_longer():
    def flat(generation, bodies, params, in_full):
        return cheap_objective(1, bodies, params)._replace(
            fitness=np.full(8, 1 + 1e-4 * generation)
        )

    experiment = experiment_of("fixed", "oscillator", "ga", restart_after=2)
    history = generations(experiment, SearchState(), 9, flat)
    assert [i for i, (asked, _) in enumerate(history) if asked.parents is None] == [0, 3, 7]


@pytest.mark.parametrize("inheritance", ["none", "darwinian", "lamarckian"])
def test_a_new_body_inherits_what_it_is_meant_to(inheritance):
    def rising(generation, bodies, params, in_full):
        return cheap_objective(1, bodies, params)._replace(fitness=np.full(32, 1.0 + generation))

    experiment = experiment_of("direct", "oscillator", "two_level", 32, inheritance=inheritance)
    history = generations(experiment, SearchState(), 20, rising)
    everyone = trees.join(*(scored for _, scored in history))
    phases, parents, born = everyone.genomes["controller"]["phase"], {}, {}
    for asked, scored in history[1:]:
        for place, (id_, parent) in enumerate(zip(scored.ids, asked.parents, strict=True)):
            is_birth = asked.operators == "birth"
            born[id_] = scored.ids[place // 8 * 8] if is_birth else born[parent]
            parents |= {id_: parent} if is_birth and place % 8 == 0 else {}
    tuned = {
        child: parent for child, parent in parents.items() if born.get(parent, parent) != parent
    }
    assert tuned

    def likeness(of):
        return np.mean([np.isclose(phases[child], phases[of(p)]) for child, p in tuned.items()])

    expected = {"none": (0, 0), "darwinian": (0, 0.8), "lamarckian": (1, 0)}[inheritance]
    assert (likeness(lambda p: p), likeness(born.get)) == pytest.approx(expected, abs=0.1)


def test_map_elites_keeps_the_best_of_each_cell():
    experiment = experiment_of(
        "direct", "oscillator", "map_elites", 32, descriptors=["width", "voxels"], bins=25
    )
    history = generations(experiment, SearchState(), 8, cheap_objective)
    best = {}
    for _, scored in history:
        for body, fitness in zip(scored.bodies, scored.fitness, strict=True):
            cell = body.any(axis=0).sum() - 1, np.count_nonzero(body) - 1
            best[cell] = max(best.get(cell, -np.inf), fitness)
    best = {cell: fitness for cell, fitness in best.items() if np.isfinite(fitness)}
    archive = experiment.strategy.tables()["archive"]
    cells = zip(archive["bin:width"], archive["bin:voxels"], strict=True)
    assert dict(zip(cells, archive["fitness"], strict=True)) == best
    assert experiment.strategy.metrics()["coverage"] == len(best) / (5 * 25)


def test_fronts_are_numbered_by_dominance():
    scores = np.array([[3, 1], [1, 3], [2, 2], [2, 2], [1, 2], [0, 0]])
    assert front_numbers(scores).tolist() == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("floats", [np.float32, np.float64])
def test_evosax_sees_finite_distinct_losses_with_failures_last(floats):
    fitness = np.array([[2, 2, -np.inf, 5, np.nan], [-np.inf] * 5])
    with jax.enable_x64(floats is np.float64):
        losses = losses_of(fitness, np.random.default_rng(0)).astype(floats)
        assert (
            len(set(losses_of(np.full(4096, 10.6), np.random.default_rng(0)).astype(floats)))
            == 4096
        )
    assert np.isfinite(losses).all()
    assert [len(set(row)) for row in losses] == [5, 5]
    assert losses[0, 3] < losses[0, :2].min() < losses[0, :2].max() < losses[0, [2, 4]].min()


def evosax_names():
    from evosax.algorithms import algorithms

    return (
        list(algorithms)
        if os.environ.get("EVOGYM_ALL_COMBINATIONS")
        else ["PSO", "MA_ES", "SimpleGA", "DiffusionEvolution", "iAMaLGaM_Full"]
    )


def beats_random_search(experiment):
    generations(experiment, state := SearchState(), 60, cheap_objective)
    return state.best_fitness > best_of("random")


@pytest.mark.parametrize("name", evosax_names())
def test_an_evosax_algorithm_improves_or_says_why_it_will_not(name, caplog):
    try:
        experiment = experiment_of("direct", "oscillator", "snes", 32, algorithm=name)
    except ep.InputError:
        with pytest.raises(ep.InputError, match=f"{name} is not offered"):
            Algorithm(name, 32, 10, 1.0)
        return
    assert beats_random_search(experiment) != (f"{name} is weak" in caplog.text)


def started(algorithm, rng):
    robots = rng.normal(size=(1, 16, 10))
    start = (robots, robots[..., 0]) if algorithm.is_population_based else (robots[:, 0],)
    return algorithm.start(rng, *start)


@pytest.mark.parametrize(
    "name", sorted({*evosax_names(), "DifferentialEvolution", "GradientlessDescent"} - {*_REFUSED})
)
def test_every_evosax_algorithm_heeds_std(name):
    def spread(std):
        algorithm, rng = Algorithm(name, 16, 10, std), np.random.default_rng(0)
        return algorithm.ask(rng, started(algorithm, rng))[0].std(axis=1).mean()

    assert spread(1.0) > 1.1 * spread(0.1)


def test_diffusion_evolution_moves_on_after_its_schedule():
    algorithm = Algorithm("DiffusionEvolution", 16, 10, 0.5, {"num_generations": 4})
    state = started(algorithm, rng := np.random.default_rng(0))
    for _ in range(9):
        vectors, asked = algorithm.ask(rng, state)
        assert abs(vectors - state.population).max() > 0.01
        state = algorithm.tell(rng, vectors, vectors[..., 0], asked)


@pytest.mark.parametrize("body", ["direct", "logits"])
def test_a_distribution_keeps_trying_bodies_and_so_beats_a_frozen_one(body):
    def last_of(changes):
        experiment = experiment_of(body, "oscillator", "snes", 32, body_changes=changes)
        history = generations(experiment, SearchState(), 60, cheap_objective)
        return history[2][1], history[-1][1]

    (_, varied), (early, frozen) = last_of(1.5), last_of(0)
    assert (frozen.bodies == early.bodies[0]).all()
    assert len(np.unique(varied.bodies, axis=0)) > 16
    assert np.mean(varied.bodies != PINCHED) < np.mean(frozen.bodies != PINCHED) / 2
    assert varied.fitness.max() > frozen.fitness.max() + 5


def test_the_bound_on_the_margin_does_not_make_cma_step_ever_wider():
    experiment = experiment_of("direct", "oscillator", "sep_cma_es", 512)
    history = generations(experiment, SearchState(), 20, cheap_objective)
    early, late = (np.median(history[g][1].fitness) for g in (5, 19))
    assert late > early + 5
    assert experiment.strategy.save()["state"]["std"] <= 0.4


def test_cma_maes_thresholds_follow_those_that_pass_them():
    experiment = experiment_of("direct", "oscillator", "cma_mae", 32, bins=1, learning_rate=0.1)
    generations(experiment, state := SearchState(), 2, cheap_objective)
    (floor,) = experiment.strategy.save()["thresholds"]
    fitness = generations(experiment, state, 1, cheap_objective)[0][1].fitness
    kept, passed = 0.9 ** (fitness > floor).sum(), fitness[fitness > floor].mean()
    assert experiment.strategy.save()["thresholds"] == pytest.approx(
        kept * floor + (1 - kept) * passed
    )


def test_the_advice_for_a_weak_algorithm_works(caplog):
    advice = {"algorithm": "SimpleGA", "std": 0.1}
    assert beats_random_search(experiment_of("direct", "oscillator", "snes", 32, **advice))
    assert "is weak" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (es.DirectBody, {"grid": (12, 9), "empty_share": 0.6, "mutation_rate": 0.5}),
        (es.DirectBody, {"grid": (1, 2), "empty_share": 0.9, "palette": ["soft", "contractile"]}),
        (es.LogitBody, {"grid": (4, 5), "symmetric": True, "min_voxels": 7, "max_voxels": 8}),
        (es.CppnBody, {"grid": (6, 6), "symmetric": True, "max_voxels": 20}),
        (es.LimbBody, {"grid": (5, 7), "symmetric": True, "min_voxels": 11}),
        (es.CppnBody, {"min_voxels": 9, "max_voxels": 9}),
    ],
)
def test_every_genome_decodes_to_a_valid_body_within_its_bounds(kind, settings):
    encoding, rng = kind(**settings), np.random.default_rng(0)
    space = es.GenomeSpace(encoding, es.Oscillator(), patch_share=0.5)
    parents = space.sample(rng, 64)
    extremes = rng.choice([0, -1e300, 1e300, np.nan], (64, 1)) * rng.choice(
        [0, 1], (64, space.dimensions)
    )
    crossed = space.cross(rng, parents, space.sample(rng, 64))
    groups = parents, space.mutate(rng, parents), crossed, space.from_vectors(extremes)
    drawn, mutants, *_ = decoded = [space.decode(genomes) for genomes in groups]
    for body in np.concatenate(decoded):
        ep.check_body(body)
        assert encoding.min_voxels <= np.count_nonzero(body) <= encoding.max_voxels
        assert not encoding.symmetric or np.array_equal(body, body[:, ::-1])
    assert set(np.unique(decoded)) == set(encoding.codes)
    if encoding.grid != (1, 2):
        assert np.any(drawn != mutants, axis=(1, 2)).mean() > 0.95
        assert len(np.unique(drawn, axis=0)) > 50


@pytest.mark.parametrize("body", ["direct", "logits"])
def test_a_valid_body_survives_encoding_and_the_way_through_a_vector(body):
    space = shared_experiment(body, "oscillator").space
    bodies = np.array([ep.sample_robot((5, 5), rng=seed)[0] for seed in range(20)])
    genomes = space.encode(bodies, space.controller.sample(20))
    again = space.from_vectors(space.to_vectors(genomes))
    np.testing.assert_array_equal(space.decode(again), bodies)
    np.testing.assert_allclose(again["controller"]["phase"], genomes["controller"]["phase"])


def actions_of(controller, params, **options):
    scorer = shared_experiment("direct", controller).scorer
    bodies = np.array([PINCHED] * trees.length(params))
    return scorer.evaluate(bodies, params, [es.Case(**options)], record_actions=True).actions


def test_the_oscillator_and_the_knots_follow_their_formulas():
    params, steps = es.Oscillator().sample(1), np.arange(40)[:, None, None]
    wave = 2 * np.sin(params["frequency"][0] * steps + params["phase"][0]) + params["bias"][0]
    np.testing.assert_allclose(actions_of("oscillator", params)[0], 1.1 + np.clip(wave, -1, 1) / 2)

    poses = np.array([-1, 1, 0, 0, 0.5, -0.5])
    params = {"poses": np.ones((1, 6, 5, 5)) * poses[:, None, None], "log_interval": np.log([0.5])}
    params |= {"moment": np.array([2.0]), "delay": np.array([-3.0])}
    expected = 1.1 + np.interp(np.arange(40), 17 + 4 * np.arange(6), poses) / 2
    np.testing.assert_allclose(actions_of("knots", params)[0, :, 2, 2], expected)


@pytest.mark.parametrize("controller", ["shared_mlp", "global_mlp"])
def test_a_network_senses_its_fall_and_holds_each_action(controller):
    params = shared_experiment("direct", controller).space.controller.sample(4)
    standing, falling = (actions_of(controller, params, offset=(0, y)) for y in (0, 2))
    np.testing.assert_allclose(standing[:, 0], falling[:, 0], atol=1e-9)
    assert abs(standing[:, 20] - falling[:, 20]).max() > 0.01
    changes = np.any(np.diff(standing, axis=1), axis=(0, 2, 3))
    assert np.flatnonzero(changes).tolist() == list(range(2, 39, 3))


def test_the_shared_network_feels_contact_only_where_there_is_some():
    params = jax.tree.map(np.zeros_like, es.SharedMlp(task="Walker-v0").sample(1))
    params["body"][0, 8, 0] = params["output"][0, 0] = 1  # from a voxel's own contact
    actions = actions_of("shared_mlp", params)[0]
    assert set(np.flatnonzero((actions[:12] != 1.1).any(axis=(0, 2)))) == {4}


def test_the_configs_hold_the_controllers_defaults():
    for name in options("controller"):
        controller = shared_experiment("direct", name).space.controller
        task = {"task": controller.task} if hasattr(controller, "task") else {}
        assert controller == type(controller)(**task)


def test_controllers_with_other_settings_never_share_a_compilation():
    class Mine(es.Oscillator):
        def __init__(self, delay):
            self.delay = delay

    assert Mine(1) != Mine(2)
    assert es.Oscillator(gain=1) == es.Oscillator(gain=1) != es.Oscillator(gain=2)


def test_the_final_has_mirrored_starts_and_the_held_out_ones_are_other_and_plain():
    scorer = shared_experiment("direct", "oscillator").scorer
    scorer = replace(scorer, config=replace(scorer.config, cases=Cases(starts=2, mirror=True)))
    groups = (
        scorer.cases(0),
        scorer.cases(1),
        *(scorer.fresh_cases(s, 1, 2) for s in (Stream.FINAL, Stream.HELD_OUT)),
    )
    assert [[case.mirrored for case in cases] for cases in groups] == [[False, True] * 2] * 3 + [
        [False] * 2
    ]
    assert len({case.offset for cases in groups for case in cases}) == 8


def test_fronts_agree_with_peeling_by_the_definition():
    rng = np.random.default_rng(0)
    for objectives in (1, 2, 3, 5):
        scores = rng.integers(4, size=(60, objectives)).astype(float)  # with ties and twins
        beats = (scores[:, None] >= scores).all(axis=2) & (scores[:, None] > scores).any(axis=2)
        fronts = front_numbers(scores)
        wanted = [fronts[beats[:, i]].max(initial=-1) + 1 for i in range(len(scores))]
        np.testing.assert_array_equal(fronts, wanted)


def test_a_strategy_that_alters_the_scores_it_is_told_does_not_alter_the_record():
    experiment, state = experiment_of("direct", "oscillator", "random"), SearchState()
    experiment.strategy.tell = lambda scored, _: np.negative(scored.fitness, out=scored.fitness)
    ((_, scored),) = generations(experiment, state, 1)
    assert state.best_fitness == scored.reward.max() > scored.reward.min()
