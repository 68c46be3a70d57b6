"""Today's defaults of the tasks, and the commands that still get the first ones."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

import evogym_physics as ep
import evogym_search as es
from evogym_search.config.composing import compose, configs_folder
from run_helpers import SMALL

pytestmark = pytest.mark.usefixtures("native", "float64")

RELEASED = Path(__file__).parents[1] / "released/07698f7"


def saved(run):
    return yaml.safe_load(Path(run, "config.yaml").read_text())


@pytest.mark.parametrize(
    ("task", "words", "recipe"),
    [
        ("Hurdler-v0", "", "learn"),
        ("Hurdler-v0", "population=32 strategy.islands=2 body.grid=[4,4]", "learn"),
        ("Hurdler-v0", "experiment=benchmark", "learn"),
        ("Hurdler-v0", "strategy=ga learner.rate=0.01", "learn"),
        ("Hurdler-v0", "controller=voxel_policy", "learn"),
        ("Hurdler-v0", "controller.stage_steps=10", "course"),
        ("Hurdler-v0", "strategy=ga", "course"),
        ("Hurdler-v0", "polish.share=0.1", "course"),
        ("Hurdler-v0", "cases.mirror=true", "course"),
        ("Hurdler-v0", "target_reward=3", "course"),
        ("Hurdler-v0", "experiment=robust", "course"),
        ("Carrier-v0", "polish.share=0.1 cases.starts=2", "steady"),
        ("Carrier-v0", "valid=rule", "stride"),
        ("Carrier-v0", "cases.noise=0", "stride"),
        ("Hurdler-v0", "protocol=evogym", "course"),
        ("BeamSlider-v0", "strategy.bins=4", "explore"),
        ("BeamSlider-v0", "strategy.halve_every=4", "course"),
        ("Lifter-v0", "recipe=steady", "steady"),
    ],
)
def test_a_command_gets_the_first_recipe_only_if_it_was_written_for_it(task, words, recipe):
    assert compose([f"task={task}", *words.split()])["choices"]["recipe"] == recipe


def test_a_first_recipe_comes_with_its_first_adjustments():
    assert compose(["task=UpStepper-v0", "recipe=course"])["shortcuts"]["step_cost"] == 0.005
    assert compose(["task=Climber-v0", "recipe=plain"])["choices"]["body"] == "auto"
    assert compose(["task=UpStepper-v0"])["shortcuts"]["step_cost"] == 0.003


def test_six_recipes_serve_all_tasks():
    recipes = {compose([f"task={task}"])["choices"]["recipe"] for task in ep.TASK_IDS}
    assert recipes == {"walk", "steady", "learn", "explore", "gesture", "fling"}


def test_python_a_sweep_and_a_users_own_configs_get_them_too(cli):
    small = {"population": 8, "episode_steps": 40, "generations": 1, "pictures": False}
    run = es.search(task="Hurdler-v0", controller={"stage_steps": 10}, run_dir="one", **small)
    assert run.champion.params["tempo_shift"].shape == (4,)

    words = *SMALL, "task=Hurdler-v0", "generations=1"
    assert cli("-m", *words, "controller.stage_steps=10", "seed=0,1", "run_dir=sweep").code == 0
    assert saved("sweep/1")["controller"]["stage_steps"] == 10

    Path("mine/protocol").mkdir(parents=True)
    Path("mine/protocol/mine.yaml").write_text("controller: {stage_steps: 10}")
    shown = cli("-cd", "mine", "task=Hurdler-v0", "protocol=mine", "--cfg", "job").out
    assert yaml.safe_load(shown)["controller"]["_target_"].endswith("Stages")

    for source, learns in ("sweep", False), ("[no,one/champion.npz]", False), ("no", True):
        shown = cli("task=Hurdler-v0", f"start_from={source}", "--cfg", "job").out
        assert ("learner" in yaml.safe_load(shown)) == learns


def test_a_users_copy_of_the_configs_is_left_to_them(cli):
    shutil.copytree(configs_folder(), "copy")
    with Path("copy/task/Hurdler-v0.yaml").open("a") as file:
        file.write("population: 77\n")
    shown = cli("-cp", Path("copy").resolve(), "task=Hurdler-v0", "strategy=ga", "--cfg", "job")
    assert yaml.safe_load(shown.out)["population"] == 77


def test_no_released_part_has_a_new_key_that_would_set_its_runs_apart():
    released = json.loads((RELEASED / "surface.json").read_text())["config"]
    for choice, keys in released.items():
        if choice.startswith(("body=", "controller=")):
            group = choice.partition("=")[0]
            known = {
                key.split(".")[1] for key in keys + released[""] if key.startswith(f"{group}.")
            }
            assert set(compose([choice])[group]) <= known, choice


def test_the_command_that_began_an_older_run_or_sweep_goes_on_with_its_recipe_and_guard(cli):
    words = *SMALL, "task=Hurdler-v0", "generations=1"
    assert cli(*words, "recipe=course", "max_sink_depth=0.03", "run_dir=run").code == 0
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("max_sink_depth: 0.03\n", ""))
    again = cli(*words, "run_dir=run")
    assert (again.code, again.err) == (0, "")

    record = json.loads((RELEASED / "sweep/sweep.json").read_text())
    Path("sweep").mkdir()
    changes = {"command": ["-m", *words], "arguments": ["-m", *words], "folder": ".", "jobs": 1}
    Path("sweep/sweep.json").write_text(json.dumps(record | changes))
    assert cli("resume", "sweep").code == 0
    assert saved("sweep/0")["choices"]["recipe"] == "course"
    assert saved("sweep/0")["max_sink_depth"] == 0.03
