"""The tasks' recipes, and the parts that they are made of."""

import shutil
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from evosax.algorithms.base import EvolutionaryAlgorithm

import evogym_physics as ep
import evogym_search as es
from evogym_search import trees
from evogym_search.bodies.hollow import HollowBody
from evogym_search.config import Shortcuts, parse_config
from evogym_search.config.composing import compose
from evogym_search.experiment.assembly import build_experiment
from evogym_search.experiment.seeds import Stream
from evogym_search.files.inputs import Inputs, Robot
from evogym_search.run.generation import run_generation
from evogym_search.run.state import SearchState
from evogym_search.strategies import Islands
from helpers import PINCHED, random_bodies
from run_helpers import SMALL, rows, summary

pytestmark = pytest.mark.usefixtures("native", "float64")


@cache
def settings_of(*choices):
    return compose(list(choices))


def experiment_of(*choices, robot=None, **changes):
    config = parse_config(settings_of(*choices), {"precision": "float64"} | changes)
    return build_experiment(config, Inputs(robot))


def short_judge(controller, **changes):
    return experiment_of(f"controller={controller}", episode_steps=40, **changes).scorer


def actions_of(scorer, params, **case):
    bodies = np.array([PINCHED] * trees.length(params))
    return scorer.evaluate(bodies, params, [es.Case(**case)], record_actions=True).actions


@pytest.mark.parametrize("task", ep.TASK_IDS)
def test_a_recipe_builds_keeps_a_given_robot_and_leaves_the_rules_alone(task):
    robot = Robot(PINCHED, ep.get_full_connectivity(PINCHED))
    evolving, given = experiment_of(f"task={task}"), experiment_of(f"task={task}", robot=robot)
    assert evolving.scorer.task is ep.get_task(task)
    assert evolving.scorer.constants == ep.evogym_physics_constants()
    assert evolving.config.guard
    assert evolving.space.is_jitted
    assert issubclass(evolving.strategy.evosax_class, EvolutionaryAlgorithm)
    assert evolving.space.body.grid == ep.get_task(task).grid
    assert evolving.space.body.codes.max() <= ep.V_ACT
    assert not given.space.genes["body"]


def test_the_command_line_wins_over_a_recipe():
    settings = compose(["task=Hurdler-v0", "controller=knots", "population=10"])
    assert (settings["population"], settings["choices"]["controller"]) == (10, "knots")
    assert settings["choices"]["strategy"] == "islands"
    plain = compose(["task=Hurdler-v0", "recipe=plain"])
    others = {"task": None, "choices": None}
    assert plain | others == compose(["recipe=plain"]) | others


def test_the_papers_protocol_undoes_a_recipes_noise_and_shortcuts():
    scorer = experiment_of("task=Flipper-v0", "protocol=evogym").scorer
    assert not scorer.cases_change
    assert replace(scorer.config.shortcuts, least_gain=0.1) == Shortcuts()


def test_a_recipe_runs_resumes_and_scores_its_champion_in_full(cli):
    words = *SMALL, "recipe=course", "population=32", "strategy.first_generation=2"
    words += "strategy.halve_every=2", "shortcuts.patience=10", "shortcuts.share=0.7"
    assert cli(*words, "generations=5", "run_dir=whole").code == 0
    shutil.copytree("whole", "parts")
    for path in [Path("parts/summary.json"), *sorted(Path("parts/checkpoints").iterdir())[1:]]:
        path.unlink()
    assert "from generation 3" in cli("resume", "parts").out
    robots = rows("whole/individuals.csv")
    assert robots == rows("parts/individuals.csv")
    assert [row["islands"] for row in rows("whole/metrics.csv")] == ["2", "1", "1", "1", "1"]
    assert {len(row["parents"].split()) for row in robots if "crossover" in row["operator"]} == {2}
    assert "late" in {row["operator"] for row in robots}
    assert min(int(row["steps"]) for row in robots) == 10
    assert summary("whole")["champion"]["steps"] == 40
    again = es.evaluate_champion("whole")
    assert again.held_out == es.load_champion("whole").held_out


def test_shortcuts_end_with_their_share_of_the_budget(cli):
    words = "shortcuts.patience=5", "shortcuts.least_gain=9", "shortcuts.step_cost=0.5"
    assert cli(*SMALL, *words, "shortcuts.share=0.5", "generations=4", "run_dir=run").code == 0
    for row in rows("run/individuals.csv"):
        steps, cost = (5, 2.5) if int(row["generation"]) < 2 else (40, 0)
        assert int(row["steps"]) == steps
        assert float(row["fitness"]) == pytest.approx(float(row["reward"]) - cost)


def test_the_last_steps_are_played_with_the_clock_of_the_whole_episode():
    scorer = short_judge("oscillator")
    params, bodies = scorer.controller.sample(3), random_bodies(3)
    late = replace(scorer, config=replace(scorer.config, shortcuts=Shortcuts(last_steps=15)))
    ahead = params | {"phase": params["phase"] + 25 * params["frequency"][:, None, None]}
    expected = scorer.evaluate(bodies, ahead, [es.Case(max_steps=15)])
    played = late.evaluate_generation(0, bodies, params, in_full=False)
    np.testing.assert_allclose(played.reward, expected.reward, atol=1e-9)
    assert played.steps.tolist() == [15] * 3


def test_noise_changes_gravity_and_only_held_out_starts_move():
    scorer = short_judge("oscillator", cases={"noise": 1e-6})
    chosen = [*scorer.cases(0), *scorer.cases(1), *scorer.fresh_cases(Stream.FINAL, 1, 2)]
    shares = {case.constants.gravity / scorer.constants.gravity - 1 for case in chosen}
    assert len(shares) == 4
    assert max(map(abs, shares)) <= 1e-6
    assert {case.offset for case in chosen} == {(0, 0)}
    assert all(case.offset[0] for case in scorer.fresh_cases(Stream.HELD_OUT, 1, 2))
    assert scorer.standard_cases() == [es.Case()]


def test_a_late_mutant_acts_as_its_parent_until_its_stage():
    scorer, rng = short_judge("stages"), np.random.default_rng(0)
    parents = scorer.controller.sample(16)
    mutants = scorer.controller.mutate_from(rng, parents, np.repeat([19, 20], 8))
    differs = (actions_of(scorer, parents) != actions_of(scorer, mutants)).any(axis=(2, 3))
    assert differs[:8, :20].any(axis=1).sum() >= 6
    assert not differs[8:, :20].any()
    assert differs[8:, 20:].any(axis=1).sum() >= 6


def test_a_reflex_changes_the_action_only_past_its_threshold():
    scorer = short_judge("reflexes")
    params = {name: np.zeros_like(values) for name, values in scorer.controller.sample(1).items()}
    falling_speed = 2  # after the time and the sideways speed
    params["sense"][0, 0], params["threshold"][0, 0], params["side"][0, 0] = falling_speed, -1, -9
    params["wave"][0, 0, 0] = 1
    standing, falling = (actions_of(scorer, params, offset=(0, y))[0, :, 0, 0] for y in (0, 2))
    np.testing.assert_allclose(standing, 1.1)
    np.testing.assert_allclose(falling[[0, 10, 20, 39]], [1.1, 1.1, 1.6, 1.6])


def test_a_steering_reflex_swaps_left_and_right():
    scorer = short_judge("steering")
    params = trees.take(scorer.controller.sample(1), [0, 0])
    for name in ("sense", "threshold", "side", "tempo", "wave"):
        params[name][:] = 0
    params["side"][:, 0] = 1, -1  # of the time, which is negative in the episode's first half
    plain, turned = actions_of(scorer, params)[:, :20]
    np.testing.assert_allclose(turned, plain[..., ::-1], atol=1e-12)
    assert abs(turned - plain).max() > 0.5


def likeness_of_neighbours(grids):
    return np.mean([grids[:, 1:] == grids[:, :-1], (grids[..., 1:] == grids[..., :-1]).mT])


def test_patches_make_neighbours_alike_and_a_crossover_keeps_cells_whole():
    by_cell, by_patch = (es.GenomeSpace(es.DirectBody(), es.Oscillator(), None, s) for s in (0, 1))
    rng = np.random.default_rng(0)
    first, second = by_cell.sample(rng, 200), by_patch.sample(rng, 200)
    assert likeness_of_neighbours(first["body"]["cells"]) < 0.25
    assert likeness_of_neighbours(second["body"]["cells"]) > 0.55

    children = by_cell.cross(rng, first, second)
    is_second = children["controller"]["phase"] == second["controller"]["phase"]
    assert 0.3 < is_second.mean() < 0.7
    assert likeness_of_neighbours(is_second) > 0.8
    for part, gene in ("body", "cells"), ("controller", "bias"):
        expected = np.where(is_second, second[part][gene], first[part][gene])
        np.testing.assert_array_equal(children[part][gene], expected)


def test_limbs_decode_to_actuators_along_their_length():
    none = np.zeros(3, int)
    genome = {"line": np.array([7, 0, 4]), "voxel": none, "first_inset": none}
    genome |= {"last_inset": np.array([0, 0, 1]), "cells": np.zeros((5, 5), int)}
    genome["cells"][2, 3] = 1 + ep.SOFT
    drawn = ["".join(map(str, row)) for row in es.LimbBody(limbs=3).decode(genome).tolist()]
    assert drawn == ["33333", "00400", "00420", "00400", "33330"]


def search_by(fitness_of, generations, **settings):
    """Islands on a made-up fitness, of the controllers' first bias."""
    experiment = experiment_of(episode_steps=40)
    context = {"space": experiment.space, "population": 64, "first_generation": 1}
    experiment = replace(experiment, strategy=Islands(**context, **settings))
    blank, state = experiment.scorer.blank_evaluation((5, 5)), SearchState()

    def evaluate(generation, bodies, params, in_full):
        measures = trees.take(blank, np.zeros(len(bodies), int))
        return measures._replace(fitness=fitness_of(params["bias"][:, 0, 0]), cases=(measures,))

    for _ in range(generations):
        run_generation(experiment, state, evaluate)
    return experiment.strategy


def test_luck_does_not_crowd_out_a_proven_survivor():
    rng, generations = np.random.default_rng(0), count()

    def gamble(bias):  # one side pays 1 for sure; the other pays -5, or later at times 5
        is_lucky = rng.random(len(bias)) < 0.15 * (next(generations) > 4)
        return np.where(bias > 0, 1.0, np.where(is_lucky, 5.0, -5.0))

    strategy = search_by(gamble, 30, cases_change=True, islands=1)
    trials = strategy.save()["records"]["trials"]
    assert strategy.members().genomes["controller"]["bias"][trials.argmax(), 0, 0] > 0
    assert trials.max() > 10


def test_it_is_the_worse_islands_that_are_given_up():
    before, after = (search_by(lambda bias: bias, 1, halve_every=n) for n in (2, 1))
    homes, fitness = before.save()["records"]["island"], before.members().fitness
    means = [fitness[homes == island].mean() for island in range(4)]
    assert set(after.save()["records"]["island"]) == set(np.argsort(means)[2:])


def test_a_part_that_lacks_a_method_is_named(cli):
    Path("half.py").write_text(
        "import evogym_search as es\n"
        "class Brain(es.Controller):\n    def genes(self, shape): return {'x': es.Real(shape)}\n"
        "class Shape(es.BodyEncoding):\n    def genes(self): return {}\n"
    )
    assert "Brain lacks `act`" in cli("controller=half.py:Brain").err
    assert "Shape lacks `scores`" in cli("body=half.py:Shape").err


@pytest.mark.parametrize(
    ("side", "walls", "depth", "drawn"),
    [
        ("below", (1, 2), 3, "33333|33333|30033|30033|30033"),
        ("above", (1, 1), 2, "30003|30003|33333|33333|33333"),
        ("left", (1, 0), 3, "33333|00033|00033|00033|00033"),
        ("right", (2, 1), 1, "33333|33333|33330|33330|33333"),
    ],
)
def test_a_hollow_is_cut_from_its_side_between_its_walls(side, walls, depth, drawn):
    body = HollowBody(hollow=[side])
    solid = trees.take(body.encode(np.full((1, 5, 5), ep.H_ACT)), 0)
    assert (body.decode(solid) == ep.H_ACT).all()
    cut = body.decode(solid | {"first_wall": walls[0], "last_wall": walls[1], "depth": depth})
    assert "|".join("".join(map(str, row)) for row in cut.tolist()) == drawn


def test_a_hollow_needs_a_side(cli):
    for sides in "[]", "[under]", "below":
        assert "List some of below, above" in cli("body=hollow", f"body.hollow={sides}").err


def test_a_pinch_acts_alike_on_both_halves():
    scorer = short_judge("pinch")
    actions = actions_of(scorer, scorer.controller.sample(2))
    np.testing.assert_array_equal(actions, actions[..., ::-1])
    assert abs(actions[..., 0] - actions[..., 1]).max() > 0.2


def test_the_item_is_measured_as_the_rewards_see_it_and_its_gap_is_charged_in_the_search():
    changes = {"episode_steps": 40, "shortcuts": {"gap_cost": 2.0}}
    scorer = experiment_of("recipe=plain", "task=Thrower-v0", **changes).scorer
    bodies, params = random_bodies(8), scorer.controller.sample(8)
    played, full = (scorer.evaluate_generation(0, bodies, params, flag) for flag in (False, True))
    assert abs(full.item_displacement).max() > 0.05
    # The reward is the box's travel, less a quarter of the robot's.
    thrown = full.item_displacement[:, 0] - 0.25 * full.displacement[:, 0]
    np.testing.assert_allclose(full.reward, thrown, atol=1e-9)
    began_at = full.final_centre + full.item_offset - full.item_displacement
    np.testing.assert_allclose(began_at, began_at[[0] * 8], atol=1e-9)
    np.testing.assert_allclose(played.fitness, full.fitness - 2 * abs(full.item_offset[:, 0]))

    walker = short_judge("oscillator", shortcuts={"gap_cost": 2.0})
    alone = walker.evaluate_generation(0, bodies, params, in_full=False)
    np.testing.assert_array_equal(alone.fitness, alone.reward)


def test_the_guard_stops_at_the_depth_that_is_set():
    usual = short_judge("oscillator")
    bodies, params = random_bodies(8), usual.controller.sample(8)
    depths = usual.evaluate(bodies, params, [es.Case()]).sink_depth
    strict = short_judge("oscillator", max_sink_depth=float(np.median(depths)))
    is_refused = strict.evaluate(bodies, params, [es.Case()]).status == ep.Status.SUNK
    assert is_refused.tolist() == (depths > np.median(depths)).tolist()
    assert (usual.config.sink_limit, is_refused.sum()) == (0.02, 4)
