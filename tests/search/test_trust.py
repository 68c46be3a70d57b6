"""A run checks what its code reads, and someone's run or champion runs no code unasked."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.config import trust
from evogym_search.files.folder import load_settings, save_settings
from helpers import world_with
from run_helpers import SMALL, summary

STORED = Path(__file__).parents[1] / "released/07698f7"
ONE = *SMALL, "generations=1", "run_dir=run"
TASK = """
import evogym_physics as ep
world = ep.EvoWorld.from_json("world.json")
task = ep.Task(id="mine", world=world, spawn=(1, 1), max_steps=40, reward=ep.rewards.walk)
"""
CASES = """
from pathlib import Path
import evogym_search as es
import beside_the_cases

def source(generation, rng):
    log = Path("log.txt")
    log.write_text(log.read_text() + ".")
    return [es.Case(max_steps=int(Path("late.txt").read_text()) if generation else 5)]
"""


@pytest.fixture(autouse=True)
def theirs(cli):
    Path("theirs.py").write_text("raise SystemExit('the code was run')")


def test_an_edit_of_the_world_that_a_task_loads_stops_a_resume(cli, monkeypatch, caplog):
    Path("mine.py").write_text(TASK)
    world_with(ground=([[ep.FIXED] * 20], 0, 0)).to_json("world.json")
    assert cli("task=mine.py", *ONE).code == 0
    shutil.copy("world.json", "first.json")
    world_with(ground=([[ep.FIXED] * 3], 0, 0)).to_json("world.json")
    for command in ("resume", "run", "generations=2"), ("task=mine.py", *ONE):
        assert "world.json, which your code reads, has changed" in cli(*command).err
    assert summary("run")["generations"] == 1
    assert f"Resuming runs this code: {Path('mine.py').resolve()}" in caplog.text

    Path("moved").mkdir()
    for name in "run", "mine.py", "world.json":
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    assert "has changed" in cli("resume", "run").err
    shutil.copy("../first.json", "world.json")
    assert cli("resume", "run").code == 0


def test_modules_and_files_read_late_are_checked_but_not_the_codes_own_log(cli):
    files = {"mine.py": CASES, "beside_the_cases.py": "", "late.txt": "9", "log.txt": ""}
    for name, text in files.items():
        Path(name).write_text(text)
    assert cli("cases.source=mine.py:source", *ONE, "generations=2").code == 0
    assert cli("resume", "run").code == 0
    for name in "beside_the_cases.py", "late.txt":
        Path(name).write_text("7")
        assert f"{name}, which your code reads" in cli("resume", "run").err
        Path(name).write_text(files[name])
    Path("run/user_files.json").write_text("{")
    assert "user_files.json" in cli("resume", "run").err
    assert cli("resume", "run", "code_sha256=null").code == 0


def test_starting_in_someones_run_runs_none_of_its_code(cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    assert cli(*ONE).code == 0
    saved = load_settings(path := Path("run/config.yaml"))

    def start_as_if_resume_had_set(key, value):
        save_settings(path, saved | {key: value, "started_with": {key: None}})
        return cli(*ONE)

    assert "another fitness" in start_as_if_resume_had_set("fitness", "theirs.py:f").err
    assert start_as_if_resume_had_set("code_sha256", {"theirs.f": "0"}).code == 0


def test_starting_in_someones_sweep_runs_none_of_its_code(cli):
    shutil.copytree(STORED / "sweep", "sweep")
    record = json.loads((path := Path("sweep/sweep.json")).read_text())
    path.write_text(json.dumps(record | {"changes": {"fitness": "theirs.py:f"}}))
    assert "would run theirs.py" in cli(*record["command"], "run_dir=sweep").err
    path.write_text(json.dumps(record | {"arguments": [*record["command"], "task=theirs.py"]}))
    assert "2 of 2 jobs finished" in cli(*record["command"], "run_dir=sweep").out


def test_a_resumed_sweep_starts_again_with_its_commands_code_and_no_other(cli):
    Path("mine.py").write_text("def f(measures):\n    return measures.reward")
    command = "-m", *ONE, "fitness=mine.py:f"
    assert cli(*command).code == 0
    record = json.loads((path := Path("run/sweep.json")).read_text())
    path.write_text(json.dumps(record | {"changes": {"generations": 1}}))
    assert cli(*command).code == 0
    saved = load_settings(path := Path("run/0/config.yaml"))
    save_settings(path, saved | {"fitness": "theirs.py:f"})
    assert "would run theirs.py." in cli(*command).err


def test_a_nested_target_is_code_too():
    champion = es.load_champion(STORED / "runs/afpo")
    nested = champion.controller | {"repeat": {"_target_": "theirs.py:f"}}
    with pytest.raises(ep.InputError, match=r"would run theirs\.py.*trust_code"):
        es.evaluate_champion(replace(champion, controller=nested))


def test_any_class_of_our_parts_is_built_in_and_nothing_else_of_ours(monkeypatch):
    new = type("New", (), {"__module__": "evogym_search.strategies.new"})
    monkeypatch.setattr(es.strategies, "New", new, raising=False)
    ours = ["evogym_search.strategies.New", "evogym_search.bodies.fixed.auto", "optax.adam"]
    others = ["evogym_search.files.folder.FileLock", "evogym_search.search", "os.system"]
    assert trust.named_code([{"_target_": target} for target in ours + others]) == others
