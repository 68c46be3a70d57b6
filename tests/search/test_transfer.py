"""From the robots of some runs to the first generation of the next."""

import shutil
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search import trees
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.controllers.transfer import MisfitError, Move, carried_over
from evogym_search.files.inputs import read_inputs, save_inputs, saved_inputs
from evogym_search.files.sources import Source, padded, picked, read_sources
from evogym_search.report.lineage import ancestry
from evogym_search.run.identity import pinned
from evogym_search.text import body_grid
from run_helpers import SMALL, rows

STORED = Path(__file__).parents[1] / "released/07698f7"
BODY = body_grid("|03330|12421|40004|30013|33003|")
ONCE = *SMALL, "generations=1", "precision=float64"


@pytest.fixture
def stored(cli, native):
    for name in "runs/afpo", "runs/map_elites", "sweep":
        shutil.copytree(STORED / name, Path(name).name)


def actions_of(controller, params, task, grid, left=0):
    """On BODY's cells, in one made-up moment that is the same on any grid."""
    body, rng = padded(BODY[None], grid, left)[0], np.random.default_rng(0)
    blank, margins = ep.blank_view(task), ((grid[0] - 5, 0), (left, grid[1] - 5 - left))
    places = np.arange((grid[0] + 1) * (grid[1] + 1)).reshape(grid[0] + 1, -1)
    corners = np.stack([places[1:, :-1], places[1:, 1:], places[:-1, 1:], places[:-1, :-1]], -1)
    mask = np.isin(places, corners[body > 0]).ravel()
    lattice = 0.1 * np.stack(np.meshgrid(np.arange(6), -np.arange(6)), -1)
    positions, velocities, initial = (
        np.pad(values, (*margins, (0, 0))).reshape(-1, 2)
        for values in (
            lattice + rng.normal(0, 0.01, (6, 6, 2)),
            rng.normal(size=(6, 6, 2)),
            lattice,
        )
    )
    order = np.argsort(~mask, kind="stable")
    robot = type(blank.robot)(positions, velocities, initial, mask, order, velocities[:, 0] > 0)

    @jax.jit
    def act(params, arrays):
        view = replace(blank, robot=type(robot)(*arrays), body=body, corners=corners)
        state = controller.start(params)
        for step in jax.numpy.array([0, controller.repeat]):
            state, actions = controller.act(params, state, view, step)
        return actions

    arrays = positions, velocities, initial, mask, order, robot.touching
    return np.asarray(act(trees.take(params, 0), arrays))[-5:, left : left + 5][BODY > 0]


def moved(params, old, new, move, old_task=None):
    kinds = [f"evogym_search.{type(controller).__name__}" for controller in (old, new)]
    return carried_over(params, kinds, new, new.genes(move.new), move, old_task)


WALKER, CARRIER = ep.get_task("Walker-v0"), ep.get_task("Carrier-v0")
KINDS = es.Knots, es.Stages, es.Reflexes, es.SharedMlp, es.GlobalMlp
SAME_KIND = [es.Oscillator(), *(kind(task=WALKER) for kind in KINDS)]


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        *((controller, controller, 0) for controller in SAME_KIND),
        (es.SharedMlp(task=WALKER), es.SharedMlp(task=WALKER), 1),
        (es.Reflexes(task=WALKER, mirrors=True), es.Reflexes(task=WALKER, mirrors=True), 1),
        (es.Oscillator(), es.Stages(task=WALKER), 0),
        (es.Oscillator(), es.Reflexes(task=WALKER), 0),
    ],
    ids=lambda value: getattr(type(value), "__name__", value),
)
def test_a_controller_acts_as_before_on_a_larger_grid(old, new, left):
    params = old.sample(1, rng=1)
    before = actions_of(old, params, WALKER, (5, 5))
    after = actions_of(
        new, moved(params, old, new, Move((5, 5), (7, 7), left)), WALKER, (7, 7), left
    )
    assert len(np.unique(before)) > 3
    np.testing.assert_allclose(after, before, rtol=0, atol=1e-13)


def test_a_sense_keeps_its_weights_on_another_task():
    """Carrier-v0 shows the robot's velocity, as Walker-v0 does, and then the item."""
    on_walker, on_carrier, same = (
        es.SharedMlp(task=WALKER),
        es.SharedMlp(task=CARRIER),
        Move((5, 5), (5, 5)),
    )
    params = on_walker.sample(2)
    weights = moved(params, on_walker, on_carrier, same, WALKER)["task"]
    np.testing.assert_array_equal(weights, np.pad(params["task"], ((0, 0), (0, 4), (0, 0))))
    with pytest.raises(MisfitError, match="other sizes or senses"):
        moved(params, on_walker, on_carrier, same)

    params = es.Reflexes(task=CARRIER).sample(1) | {"sense": np.array([[0, 2, 5]])}
    back = moved(params, es.Reflexes(task=CARRIER), es.Reflexes(task=WALKER), same, CARRIER)
    assert back["sense"].tolist() == [[0, 2, 0]]
    np.testing.assert_array_equal(
        back["wave"][0], params["wave"][0] * [[[[[1]]], [[[1]]], [[[0]]]]][0]
    )


def test_a_mirror_cannot_leave_the_middle():
    steering = es.Reflexes(task=WALKER, mirrors=True)
    with pytest.raises(MisfitError, match="middle"):
        moved(steering.sample(1), steering, steering, Move((5, 5), (7, 7)))


@pytest.mark.parametrize("encoding", [es.LimbBody, es.LogitBody, es.CppnBody])
def test_each_encoding_takes_given_bodies(encoding):
    bodies = np.stack([BODY, body_grid("|00400|00400|33333|00400|00400|")])
    space = es.GenomeSpace(encoding(), es.Oscillator())
    genes = space.body.encode(bodies)
    np.testing.assert_array_equal(space.decode({"body": genes}), bodies)
    if encoding is es.LimbBody:  # a stick figure is made of limbs, so that it can evolve as one
        assert not genes["cells"][1].any()


def test_the_best_and_the_most_varied_are_picked():
    def source(path, task, fitness, rows):
        bodies = np.array([[[int(c) for c in row]] for row in rows.split()])
        robots = es.Population(bodies, fitness=np.array(fitness, float))
        return Source(robots, path, task, np.arange(len(fitness)), robots.fitness)

    def chosen(sources, count, pick):
        return {each.path: each.ids.tolist() for each in picked(sources, count, pick)}

    a = source("a", "Walker-v0", [9, 8, 1], "3333 3334 4444")
    b = source("b", "Walker-v0", [7, 2], "3333 1133")
    assert chosen([a, b], 2, "best") == {"a": [0, 1]}
    assert chosen([a, b._replace(task="Jumper-v0")], 2, "best") == {"a": [0], "b": [0]}
    assert chosen([a, b], 3, "varied") == {"a": [0, 2], "b": [1]}


@pytest.mark.usefixtures("stored")
def test_a_pool_grows_with_its_scores_and_its_ancestry_goes_on_after_a_move(cli):
    settings = "start_from=[sweep,map_elites]", "founders.count=8", "founders.pick=varied"
    result = cli(*ONCE, *settings, "body.grid=[7,7]", "run_dir=new/grown")
    assert "8 robots of 3 sources. Bodies: 8 kept. Controllers: 8 kept." in result.out
    founders, first = rows("new/grown/founders.csv"), rows("new/grown/individuals.csv")
    for founder, robot in zip(founders, first, strict=True):
        old = rows(Path(founder["source"], "individuals.csv"))[int(founder["source_id"])]
        grown = np.pad(body_grid(old["body"]), ((2, 0), (0, 2)))
        np.testing.assert_array_equal(body_grid(robot["body"]), grown)
        assert float(robot["reward"]) == pytest.approx(float(old["reward"]), abs=1e-9)

    Path("moved").mkdir()
    for name in "new", "map_elites":
        Path(name).rename(f"moved/{name}")
    shutil.rmtree("sweep")
    assert cli("resume", "moved/new/grown", "generations=2").code == 0
    heir = next(row for row in founders if row["source_id"] == "22")
    line = [(Path(r.run).name, r.id) for r in ancestry(Path("moved/new/grown"), int(heir["id"]))]
    assert line[-3:] == [("map_elites", 11), ("map_elites", 22), ("grown", int(heir["id"]))]
    lost, _ = ancestry(Path("moved/new/grown"), 0)
    assert (lost.operator, lost.id) == ("given", int(founders[0]["source_id"]))


@pytest.mark.usefixtures("stored")
def test_the_run_says_which_controllers_start_afresh(cli):
    robots = es.load_population("afpo").take([0, 1])
    robots._replace(controller={"_target_": "evogym_search.Knots"}).save("knots.npz")
    np.save("body.npy", BODY)
    sources = [Path("afpo/champion.npz"), "knots.npz", "body.npy"]
    small = {key.replace(".", "__"): value for key, value in (word.split("=") for word in ONCE)}
    run = es.search(start_from=sources, run_dir="run", **small)
    assert [row["controller_fate"] for row in rows(run.folder / "founders.csv")] == [
        "kept",
        *["afresh: they are Knots, not Oscillator"] * 2,
        "afresh: there were none",
    ]
    first, reward = rows("run/individuals.csv"), es.load_champion("afpo").reward
    assert first[0]["body"] == first[1]["body"]
    assert float(first[0]["reward"]) == pytest.approx(reward, abs=1e-9)
    assert float(first[1]["reward"]) != pytest.approx(reward, abs=1e-6)


@pytest.mark.usefixtures("stored")
def test_a_recipes_limits_on_bodies_give_way(cli, caplog):
    settings = *ONCE, "start_from=afpo", "recipe=course", "controller=oscillator", "strategy=ga"
    assert "afresh" not in cli(*settings, "protocol=evogym", "run_dir=run").out
    assert "body.palette=[rigid,soft,horizontal,vertical]" in caplog.text
    bodies = [body_grid(row["body"]) for row in rows("run/founders.csv")]
    np.testing.assert_array_equal(bodies, es.load_population("afpo").bodies)


@pytest.mark.usefixtures("stored")
def test_no_limit_gives_way_for_a_robot_that_is_drawn_in_the_world():
    """Or the command of such a released run would no longer describe that run."""
    es.load_champion("afpo").scene().to_json("drawn.json")
    config = parse_config(compose(["recipe=course", "start_from=afpo", "world=drawn.json"]))
    assert pinned(config)[0].body == config.body


@pytest.mark.usefixtures("stored")
def test_a_released_run_that_started_from_another_restarts_from_the_same_robots(cli):
    """07698f7 wrote it, with start_from=afpo and strategy.restart_after=1. Never regenerate it."""
    here = Path(__file__).with_name("started_version_1")
    run = shutil.copytree(here, Path("started"))
    assert {Path(robot.run).name for robot in ancestry(run)} == {"afpo", "started"}
    settings = *SMALL, "start_from=afpo", "strategy.restart_after=1", "generations=2"
    settings += ("checkpoint_seconds=10",)
    assert "has met generations=2" in cli(*settings, "run_dir=started").out

    assert cli("resume", run, "generations=3").code == 0
    added, expected = rows(run / "individuals.csv")[18:], rows(f"{here}_next.csv")
    assert [(row["operator"], row["body"]) for row in added] == [
        ("founder", r["body"]) for r in expected
    ]
    rewards = [[float(row["reward"]) for row in table] for table in (added, expected)]
    np.testing.assert_allclose(*rewards, atol=1e-6)


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("start_from=[afpo,map_elite]", "Did you mean map_elites?"),
        ("start_from=[afpo,]", "a list as [a,b]"),
        ("start_from=afpo body.grid=[4,7]", "need [5, 5]"),
        ("start_from=afpo founders.pick=varied", "Give both"),
        ("start_from=afpo founders.count=3 founders.pick=odd", "best, varied"),
        ("start_from=afpo robot=afpo/champion.npz controller=knots", "not Knots"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, settings, message):
    result = cli(*ONCE, *settings.split(), "run_dir=run")
    assert (result.code, Path("run").exists()) == (2, False)
    assert message in result.err


@pytest.mark.parametrize(
    ("given", "jobs"),
    [
        ("[a,b]", ["[a,b]"]),
        ("[a,b],c,null,[d, e]", ["[a,b]", "c", None, "[d, e]"]),
        ("'[a,b]'", ["[a,b]"]),
        ("[old]a,b[1]", ["[old]a", "b[1]"]),
        ("[p,q]", ["[p", "q]"]),
    ],
)
def test_a_list_is_one_value_of_a_sweep(cli, given, jobs):
    for name in "[p", "q]":
        Path(name).mkdir()
    found = []
    words = ["-m", f"start_from={given}", "hydra.sweep.dir=sweep"]
    for_each_config(words, lambda settings: found.append(settings["start_from"]))
    assert found == jobs


@pytest.mark.parametrize(
    "paths", [["afpo", "afpo/champion.npz"], ["afpo/champion.npz", "afpo"], ["afpo", "afpo"]]
)
def test_a_run_and_its_champion_give_each_robot_once(paths):
    sources = read_sources([str(STORED / "runs" / path) for path in paths], None)
    everyone = es.load_population(STORED / "runs/afpo").names.astype(int)
    assert sorted(id_ for source in sources for id_ in source.ids) == sorted(everyone)


def test_a_sweep_can_compare_picked_founders_with_none(caplog):
    config = parse_config(compose(["start_from=null", "founders.count=3"]))
    assert pinned(config)[1].founders is None
    assert "founders has no effect" in caplog.text


def test_a_copy_whose_ids_do_not_match_its_robots_is_refused(tmp_path):
    config = parse_config(compose([]), {"start_from": str(STORED / "runs/afpo")})
    inputs = read_inputs(config)
    save_inputs(tmp_path, inputs._replace(sources=(inputs.sources[0]._replace(ids=np.arange(1)),)))
    with pytest.raises(ep.InputError, match="not what the run wrote"):
        saved_inputs(tmp_path, config)
