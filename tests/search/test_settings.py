"""Configuration, users' files, and the errors that both can cause."""

from pathlib import Path

import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.config.simulator import physics_constants, render_config
from evogym_search.experiment.tasks import REWARDS, build_task
from evogym_search.files.inputs import read_inputs
from helpers import ground, world_with
from run_helpers import SMALL, rows

TINY = *SMALL, "generations=2"


def composed(*arguments):
    configs = []
    for_each_config(list(arguments), configs.append)
    return parse_config(configs[0])


def task_for(*arguments):
    config = composed(*arguments)
    return build_task(config, read_inputs(config))


def test_list_shows_every_task_and_each_has_a_config(cli):
    listed = [line.split()[0] for line in cli("list").out.splitlines()[1:]]
    assert listed == list(ep.TASK_IDS)
    files = Path(__file__).parents[2].glob("configs/task/*.yaml")
    assert {path.stem: f"id: {path.stem}\n" in path.read_text() for path in files} == dict.fromkeys(
        listed, True
    )
    assert len(listed) == 32


def test_the_configs_hold_the_librarys_defaults():
    config = composed()
    assert config.max_minutes == 2
    assert composed("max_steps=1e8").max_steps == 10**8
    assert composed("generations=5").max_minutes is None
    assert physics_constants(config.physics) == ep.evogym_physics_constants()
    assert physics_constants(composed("physics=default").physics) == ep.default_physics_constants()
    assert render_config(config.render) == ep.RenderConfig()
    changed = composed("physics.gravity=50", "+physics.slope_grip_enabled=true")
    assert physics_constants(changed.physics).gravity == 50


def test_help_teaches_the_common_cases(cli):
    result = cli("--help")
    assert result.code == 0
    assert "evogym-search resume RUN" in result.out
    assert "max_minutes" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task=Walkr-v0", "Did you mean Walker-v0?"),
        ("resum", "no command 'resum'"),
        ("generation=3", "generation"),
        ("+typo=1", "typo"),
        ("+controller.typo=1", "typo"),
        ("+physics.typo=1", "physics.typo"),
        ("+body.typo=1", "typo"),
        ("+strategy.typo=1", "strategy.typo is not a setting"),
        ("+cases.typo=1", "cases.typo"),
        ("-m seed=0,1 generation=3 run_dir=sweep", "generation"),
        ("-m seed=0,1 +typo=1 run_dir=sweep", "typo"),
        ("-m population=8,0 run_dir=sweep", "population is 0"),
        ("strategy=null", "cannot be empty"),
        ("cases=3", "cases:"),
        ("+strategy.population=3", "comes from the run"),
        ("resume nowhere distributed=yes", "distributed:"),
        ("strategy=cma", "cma_es"),
        ("strategy=evosax", "strategy.algorithm"),
        ("strategy=evosax strategy.algorithm=LM_MA_ES", "turns to NaN"),
        ("strategy=evosax strategy.algorithm=CMAES", "Did you mean CMA_ES?"),
        ("strategy=pgpe population=7", "an even number"),
        ("strategy=pgpe +strategy.options.typo=1", "strategy.options.typo"),
        ("strategy=snes +strategy.params.typo=1", "strategy.params.typo"),
        ("strategy=two_level strategy.inheritance=some", "darwinian"),
        ("strategy=map_elites strategy.descriptors=[colour]", "actuators"),
        ("strategy=mine.py", "mine.py:name"),
        ("fitness=best", "FILE.py:name"),
        ("cases.starts=0", "cases.starts is 0"),
        ("cases.reducer=best", "mean, min"),
        ("polish.share=0.2 target_reward=1", "share of a budget"),
        ("body.symmetric=maybe", "true or false"),
        ("body.min_voxels=26", "body.min_voxels is 26"),
        ("body.min_voxels=9 body.max_voxels=8", "body.max_voxels is 8"),
        ("controller.repeat=0", "controller.repeat is 0"),
        ("distributed.coordinator=nowhere", "HOST:PORT"),
        ("train-controllers task=Walker-v0", "name the bodies"),
        ("evaluate nowhere", "nowhere does not exist"),
        ("population=0", "population is 0"),
        ("population=lots", "population"),
        ("max_minutes=nan", "max_minutes is nan"),
        ("seed=1,2", "seed=1,2"),
        ("backend=cuda", "auto, native, jax"),
        ("precision=half", "float64"),
        ("physics.dt=-1", "physics.dt is -1"),
        ("backend=native physics=stiction", "no stiction"),
        ("physics.friction_model=2", "does nothing without physics.stiction_enabled"),
        ("robot=", "robot is empty"),
        ("render.width=0", "width is 0"),
        ("controller.mutation_rate=2", "controller.mutation_rate is 2"),
        ("strategy.tournament=1.5", "strategy.tournament is 1.5"),
        ("body.palette=[soft]", "no actuator"),
        ("body.palette=[steel]", "body.palette"),
        ("body.grid=[5]", "[rows,columns]"),
        ("body=fixed", "robot=FILE"),
        ("task=Climber-v0 body.grid=[6,6]", "does not fit"),
        ("spawn=[1,0]", "overlaps 'ground'"),
        ("reward=fly", "Use one of walk"),
        ("reward=carry", "item=NAME"),
        ("robot=missing.npz", "missing.npz does not exist"),
        ("world=missing.json", "missing.json does not exist"),
        ("task=missing.py", "missing.py does not exist"),
        ("resume nowhere", "not a run folder"),
        ("render nowhere", "nowhere does not exist"),
        ("render nowhere out.avi", ".gif, .webp, .mp4"),
    ],
)
def test_bad_settings_get_one_line_and_leave_nothing(cli, arguments, message):
    result = cli(*arguments.split())
    assert result.code == 2
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("robot=wide.txt", "3 3 3 3 3 3\n", "wide.txt: in Climber-v0, a body of 1 rows"),
        ("robot=apart.txt", "3 0 3\n", "apart.txt is in 2 pieces"),
        ("task=mine.py", "import evogym_physics\n1 / 0\n", "mine.py, line 2: ZeroDivisionError"),
        ("task=mine.py", "def (\n", "mine.py, line 1: SyntaxError"),
        ("task=mine.py", "x = 1\n", "defines no task"),
    ],
)
def test_a_bad_file_is_named(cli, name, text, message):
    Path(name.partition("=")[2]).write_text(text)
    result = cli(*([name] if name.startswith("task") else [name, "task=Climber-v0"]))
    assert result.code == 2
    assert message in result.err


def task_file(**fields):
    chosen = {"reward": "ep.rewards.walk"} | fields
    arguments = ", ".join(f"{name}={value}" for name, value in chosen.items())
    Path("mine.py").write_text(
        "import evogym_physics as ep\nworld = ep.get_task('Walker-v0').world\n"
        f"task = ep.Task(id='mine', world=world, spawn=(1, 1), max_steps=40, {arguments})\n"
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"reward": "lambda view: 0"}, "a function of (before, after)"),
        ({"reward": "lambda before, after: None"}, "reward gives NoneType"),
        ({"reward": "lambda before, after: after.robot.z"}, "line 3: AttributeError"),
        ({"reward": "ep.rewards.push"}, "item=NAME"),
        ({"end_rules": "[lambda view: True]"}, "EndRule(holds, amount)"),
        ({"memory": "ep.Memory(lambda key: 0, lambda view: view.robot.x)"}, "memory starts as"),
    ],
)
def test_a_mistake_in_a_task_file_shows_before_anything_is_written(cli, fields, message):
    task_file(**fields)
    result = cli("task=mine.py", "run_dir=run")
    assert "mine.py" in result.err
    assert message in result.err
    assert not Path("run").exists()


def test_a_random_task_reports_fresh_draws_and_an_edit_stops_a_resume(cli):
    noise = "__import__('jax').random.uniform(after.memory)"
    task_file(
        memory="ep.Memory(lambda key: key, lambda view: view.memory)",
        reward=f"lambda before, after: {noise}",
    )
    result = cli("task=mine.py", *SMALL, "generations=6", "champion.held_out=32", "run_dir=run")
    champion, individuals = es.load_champion("run"), rows("run/individuals.csv")
    draws = [
        {row["reward"] for row in individuals if row["generation"] == str(g)} for g in range(6)
    ]
    assert [len(draw) for draw in draws] == [1] * 6 == [len(draws) // len(set.union(*draws))] * 6
    assert champion.held_out["mean"] == pytest.approx(20, abs=5)
    assert f"mean {champion.held_out['mean']:.4f}" in result.out
    assert "--trust-code" in cli("evaluate", "run").err
    task_file()
    assert "has changed since the run began" in cli("resume", "run", "generations=9").err


def test_the_default_spawn_is_not_on_a_wall(cli):
    ep.get_task("AreaMaximizer-v0").world.to_json("walled.json")
    assert task_for("world=walled.json")[0].spawn == (2, 1)


def test_a_users_world_gets_a_spawn_a_reward_and_an_id_of_its_own(cli):
    ledge = np.full((3, 30), ep.FIXED)
    world_with(ground=(ledge, 4, 0), crate=([[2]], 20, 3)).to_json("Walker-v0.json")
    task, robot = task_for("world=Walker-v0.json")
    assert (task.id, task.spawn, task.end_rules, robot) == ("Walker-v0-modified", (5, 3), (), None)
    for name, source in REWARDS.items():
        task, _ = task_for(
            "world=Walker-v0.json", f"reward={name}", "spawn=[9,4]", "episode_steps=7"
        )
        assert (task.reward, task.spawn, task.max_steps) == (ep.get_task(source).reward, (9, 4), 7)
        assert task.item == ("crate" if name in ("carry", "push", "throw") else None)
    assert task_for("episode_steps=100")[0].id == "Walker-v0"
    assert task_for("episode_steps=900")[0].id == "Walker-v0-modified"


def test_a_robot_drawn_in_the_world_keeps_its_place_and_its_cut_link(cli):
    ring = np.array([[3, 3, 3], [4, 0, 4], [2, 1, 2]])
    links = ep.get_full_connectivity(ring)[:, 1:]
    world_with(ground=ground(), me=(ring, 6, 1, links)).to_json("my world (1).json")
    assert "unlinked" in cli("world=my world (1).json", "body=direct").err
    assert cli("world=my world (1).json", *TINY, "run_dir=run").code == 0
    Path("my world (1).json").unlink()  # the run has its own copy
    assert cli("resume", "run", "generations=3").code == 0
    champion = es.load_champion("run")
    assert (champion.task, champion.spawn.tolist()) == ("my world (1)", [6, 1])
    np.testing.assert_array_equal(champion.body, ring)
    np.testing.assert_array_equal(champion.connections, links)


def test_a_search_starts_from_a_robot_and_can_add_contractile_cells(cli):
    Path("körper.csv").write_text("6;3;3\r\n4;0;4\r\n")
    settings = (
        "body=direct",
        "body.palette=[horizontal,vertical,contractile]",
        "population=16",
        "run_dir=run",
    )
    assert cli("robot=körper.csv", *TINY, *settings).code == 0
    first = [
        line.split(",")[4] for line in Path("run/individuals.csv").read_text().splitlines()[1:17]
    ]
    assert first[0] == "|633|404|"
    assert 2 < len(set(first)) < 14
    champion = es.load_champion("run")
    assert champion.params["phase"].shape == (2, 3, 2)
    assert champion.actions.shape[1] == ep.make("Walker-v0", champion.body).n_actuators


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("physics.gravity=1e30", "100% of the episodes an action or the reward was NaN"),
        ("physics.collision_const_obj=1", "100% of the episodes a corner sank"),
        ("valid=mine.py:never", "100% of the episodes the body was in pieces"),
        ("fitness=mine.py:nan", "mine.py:nan gives a finite number"),
    ],
)
def test_a_run_without_a_successful_episode_names_the_cause(cli, setting, cause):
    Path("mine.py").write_text("never = lambda body: False\nnan = lambda m: m.reward * 1e999")
    result = cli(*TINY, setting, "run_dir=run")
    assert result.code == 1
    (line,) = result.err.partition("there is no champion.\n")[2].splitlines()
    assert cause in line


def test_every_constant_that_does_something_is_a_key():
    lacking = set(ep.PhysicsConstants._fields) - set(compose([])["physics"])
    assert {name for name in lacking if not name.startswith("slope_")} == {"diagnostics_enabled"}


def test_the_stiffness_scale_reaches_a_tasks_contractile_cells():
    halved = physics_constants(composed("physics.spring_stiffness_scale=0.5").physics)
    env = ep.make("Walker-v0", [[ep.CONTRACTILE]], constants=halved)
    for state in env.reset()[1].sim_state, env.world_of().sim_state:
        assert state.spring_const.max() == ep.constants.ACTUATOR_STIFFNESS / 2
    with pytest.raises(ep.InputError, match="positive"):
        physics_constants({"spring_stiffness_scale": 0})
