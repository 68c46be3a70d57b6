"""Playing a drawing, planning a run of it, and using stored runs without running their code."""

import base64
import json
import os
import re
import shlex
import shutil
import time
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

import evogym_physics as ep
import evogym_search as es
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.config import parse_config
from evogym_search.experiment.tasks import build_task
from evogym_search.files.folder import held, save_settings
from evogym_search.report.lineage import ancestry
from evogym_search.run import identity
from evogym_search.studio import trust
from evogym_search.studio.drawing import Drawing, robot_at
from evogym_search.studio.jobs import Job, Jobs
from evogym_search.studio.opening import task_drawing
from evogym_search.studio.plans import METHODS
from evogym_search.studio.setting import composed
from evogym_search.studio.wire import as_json

CHECKOUT = Path(__file__).parents[2]
BODY = np.array([[3, 3, 6], [4, 0, 1]])
CHOICES = {"aim": "controller", "method": "usual", "minutes": 1, "seed": 0, "name": "", "more": ""}


def message(drawing):
    return json.loads(json.dumps(drawing.as_message()))


def on_a_step(**changes):
    ground = ep.WorldObject("ground", [[0] * 8 + [5] * 4, [5] * 12])
    return Drawing(
        objects=[ground, robot_at((2, 1), BODY, None)], size=(12, 5), steps=30, **changes
    )


def played(calls, request):
    """The robot's centre at each step, in cells, and the reward at the end."""
    scene, *parts = map(json.loads, calls.play({"gait": "forward", "period": 20} | request))
    points = np.frombuffer(b"".join(base64.b64decode(part["points"]) for part in parts), "<f4")
    robot = points.reshape(-1, scene["pointCount"], 2)[:, scene["robotPoints"]]
    return robot.mean(axis=1), parts[-1]["rewards"][-1]


@pytest.fixture
def started(calls, monkeypatch):
    """The words of each command that would have been run."""
    commands = []
    monkeypatch.setattr(Jobs, "start", lambda self, name, words: commands.append(words))
    return commands


@pytest.mark.usefixtures("native")
@pytest.mark.parametrize(("direction", "sign"), [("right", 1), ("left", -1)])
def test_the_reward_pays_for_going_in_the_drawn_direction(calls, direction, sign):
    centres, reward = played(calls, {"drawing": message(on_a_step(direction=direction))})
    assert centres.shape == (31, 2)
    assert centres[0] == pytest.approx([3.5, 2])
    assert reward == pytest.approx(sign * (centres[-1, 0] - 3.5) / 10, abs=1e-6)
    assert abs(reward) > 1e-3


@pytest.mark.usefixtures("native")
def test_a_robot_plays_where_it_is_drawn_in_a_task_and_on_the_bare_floor(calls):
    bare = Drawing(objects=[], spawn=(0, 0), task="UpStepper-v0")
    for drawing in [bare, *map(task_drawing, ["BridgeWalker-v0", "Lifter-v0", "Catcher-v0"])]:
        objects = [*drawing.objects, robot_at(drawing.spawn, BODY, None)]
        centres, _ = played(calls, {"drawing": message(replace(drawing, objects=objects, steps=2))})
        assert centres[0] == pytest.approx(np.add(drawing.spawn, [1.5, 1]))


@pytest.mark.usefixtures("native")
def test_a_kept_robot_earns_its_logged_reward_again(calls, stored):
    run = stored("afpo")
    assert played(calls, {"run": "afpo"})[1] == pytest.approx(es.load_champion(run).reward)
    best = calls.generation({"run": "afpo", "start": 0})["robots"][0]
    assert best["id"] != es.load_champion(run).id
    assert played(calls, {"run": "afpo", "id": int(best["id"])})[1] == pytest.approx(best["reward"])


@pytest.mark.parametrize("aim", ["controller", "body"])
def test_the_command_that_is_shown_gives_the_drawn_task(calls, folder, started, monkeypatch, aim):
    drawing = on_a_step(spawn=(3, 1), mirror=True, task="Climber-v0")
    request = CHOICES | {"drawing": message(drawing), "aim": aim, "grid": [4, 3], "seed": 7}
    shown = calls.plan(request)["command"]
    assert not any(folder.iterdir())
    assert calls.start(request) == {"name": f"{aim}-1"}
    assert started == [shlex.split(shown)[1:]]
    assert calls.plan(request)["name"] == f"{aim}-2"

    monkeypatch.chdir(folder)
    settings = []
    for_each_config(started[0], settings.append)
    config, inputs = identity.pinned(parse_config(settings[0]))
    task, robot = build_task(config, inputs)
    assert (config.seed, config.max_minutes, config.cases.mirror) == (7, 1, True)
    assert (task.max_steps, task.reward) == (30, ep.rewards.climb)
    assert task.worlds[0].grid.tolist() == drawing.objects[0].grid.tolist()
    if aim == "body":
        assert (robot, task.spawn, config.body["grid"]) == (None, (3, 1), [4, 3])
    else:
        assert (robot.body.tolist(), task.spawn) == (BODY.tolist(), (2, 1))


@pytest.mark.parametrize(
    ("choices", "refusal"),
    [
        ({"name": "../up"}, "cannot be called"),
        ({"name": "${oc.env:HOME}"}, "cannot be called"),
        ({"name": "taken"}, "is taken"),
        ({"more": "fitness=mine.py:score"}, "not a plain setting"),
        ({"more": "fitness=mine.score"}, "would run mine.score"),
        ({"more": "strategy._target_=mine.Search"}, "would run mine.Search"),
        ({"more": "start_from=.."}, "sets start_from itself"),
        ({"more": "population=0"}, "population is 0"),
        ({"more": "physics.gravity=x"}, "physics.gravity"),
        ({"more": "body.grid=[2,2]"}, "sets body.grid itself"),
        (
            {"aim": "body", "grid": [2, 4], "drawing": message(on_a_step(task="Climber-v0"))},
            "cannot evolve a body of 2 rows and 4 columns",
        ),
        ({"aim": "body", "grid": [5, 9]}, "does not fit at the spawn"),
        ({"drawing": message(on_a_step(task="Carrier-v0"))}, "follows a loose object"),
    ],
)
def test_a_run_that_cannot_start_writes_nothing(calls, folder, started, choices, refusal):
    (folder / "taken").touch()
    with pytest.raises(ep.InputError, match=refusal):
        calls.start(CHOICES | {"drawing": message(on_a_step())} | choices)
    assert (started, list(folder.iterdir())) == ([], [folder / "taken"])


def test_the_minutes_hold_beside_another_budget_unless_they_are_lifted(calls):
    for more, limit in ("target_reward=99", "1"), ("generations=3 max_minutes=null", "null"):
        words = calls.plan(CHOICES | {"drawing": message(on_a_step()), "more": more})["command"]
        assert re.findall(r"max_minutes=(\S+)", words) == [limit]


def test_a_failure_shows_until_another_command_takes_the_run_further(calls, stored, monkeypatch):
    def state():
        (standing,) = calls.runs({})["runs"]
        return standing["state"], standing["problems"]

    run = stored("afpo")
    with TemporaryFile() as errors:
        errors.write(b"evogym-search: no room\n")
        errors.flush()
        job = Job([], SimpleNamespace(poll=lambda: 2, returncode=2), errors)
        monkeypatch.setattr(Jobs, "all", lambda self: {"afpo": job})
        assert state() == ("failed", ["no room"])
        summary = (run / "summary.json").rename(run / "aside")  # as a resumed run removes it
        with held(run):
            assert state() == ("running", [])
        os.utime(summary.rename(run / "summary.json"), (time.time() + 1,) * 2)
        assert state() == ("finished", [])


def test_every_method_can_be_started_and_its_run_resumed(calls, folder, started):
    sizes = "controller.hidden=[8,8] learner.rate=1e-3"
    for key, method in METHODS.items():
        choices = {"method": key, "aim": method.aims[0], "more": sizes * (key == "learn")}
        calls.start(
            CHOICES | {"drawing": message(on_a_step()), "grid": [3, 3], "name": key} | choices
        )
        words = [word for word in started[-1] if not word.startswith(("robot=", "world="))]
        save_settings(folder / key / "config.yaml", asdict(parse_config(composed(*words))))
        calls.resume({"run": key})
        assert started[-1] == ["resume", key]
    learned = yaml.safe_load((folder / "learn/config.yaml").read_text())
    assert (learned["controller"]["hidden"], learned["learner"]["rate"]) == ([8, 8], 1e-3)


def test_learning_shows_each_bodys_latest_policy_the_highest_first(calls, stored):
    rows = "|33|,10,9", "|33|,10,1", "|44|,10,3", "|33|,20,2", "|44|,20,nan"
    (stored("afpo") / "learning.csv").write_text("\n".join(["body,policy_steps,return", *rows, ""]))
    assert json.loads(as_json(calls.learning({"run": "afpo"})))["curves"] == [
        {"body": "|44|", "x": [10], "y": [3]},
        {"body": "|33|", "x": [10, 20], "y": [1, 2]},
    ]


def test_every_released_run_may_be_resumed(calls, stored, started):
    names = [path.name for path in (CHECKOUT / "tests/released/07698f7/runs").iterdir()]
    for name in names:
        stored(name)
        calls.resume({"run": name, "minutes": 3})
    assert started == [["resume", name, "max_minutes=3"] for name in names]
    by_module = {"_target_": "evogym_search.controllers.oscillator.Oscillator"}
    trust.refuse_code(composed() | {"controller": by_module}, "")


@pytest.mark.parametrize(
    "changes",
    [
        {"fitness": "mine.py:f"},
        {"valid": "mine.f"},
        {"cases": {"source": "mine.f"}},
        {"task": {"id": "Walker-v0", "file": "mine.py"}},
        {"controller": {"_target_": "mine.py:f"}},
        {"body": {"_target_": "evogym_search.search"}},
        {"strategy": {"_target_": "optax.adam", "descriptors": [{"measure": "mine.f"}]}},
        {"strategy": {"_target_": "optax.adam", "options": {"x": {"_target_": "mine.f"}}}},
        {"code_sha256": {"mine.f": "0"}},
        {"fitness": "${item}", "item": "mine.f"},
    ],
)
def test_code_that_a_run_names_is_never_run(calls, folder, stored, started, monkeypatch, changes):
    (folder / "mine.py").write_text("raise SystemExit('the code was run')")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    run = stored("afpo")
    champion = es.load_champion(run)
    (run / "config.yaml").write_text(yaml.safe_dump(champion.config | changes))
    with pytest.raises(ep.InputError, match=r"would run|interpolation"):
        calls.resume({"run": "afpo"})
    assert started == []
    assert calls.descent({"run": "afpo"})["count"] == 3
    if {"task", "controller"} & set(changes):
        with pytest.raises(ep.InputError, match="the studio runs no such code"):
            calls.play({"run": "afpo", "id": 19})
        replace(champion, config=champion.config | changes).save(run / "champion.npz")
        centres, _ = played(calls, {"run": "afpo"})  # from its stored actions
        assert centres[-1] / 10 == pytest.approx(champion.final_centre, abs=1e-6)


def test_a_run_from_elsewhere_shows_as_it_goes(calls, folder):
    from studio_driver import make_run

    run = folder / "sweep/0"
    make_run(run, CHECKOUT / "tests/released/07698f7/runs/afpo", generations=700, population=4)
    request = {"run": "sweep/0", "start": 0}
    with held(run):
        (standing,) = calls.runs({})["runs"]
    assert (standing["state"], standing["canStop"]) == ("running", False)
    assert calls.runs({})["runs"][0]["state"] == "unfinished"
    (curve,) = calls.curves({"runs": ["sweep/0"], "metric": "best_reward", "against": "steps"})[
        "curves"
    ]
    assert (curve["x"][-1], curve["y"][-1]) == (1_400_000, standing["scores"]["reward"])
    assert [r["id"] for r in calls.descent(request)["robots"]] == [r.id for r in ancestry(run)]
    assert calls.generation(request)["last"] == 699
    with (run / "individuals.csv").open("a") as log:
        log.write("2800,1,700,mutation,|33|,1.5,1.5,time_limit,9\n2801,1,7")
    assert [robot["body"] for robot in calls.generation(request)["robots"]] == ["|33|"]
    opened = calls.open_robot(request | {"body": "|33|"})["drawing"]
    assert [shape["name"] for shape in opened["objects"]] == ["ground", "robot"]


def test_an_ancestry_goes_into_other_runs_only_inside_the_folder(calls, folder, tmp_path):
    run = shutil.copytree(CHECKOUT / "tests/search/started_version_1", folder / "started")
    source = yaml.safe_load((run / "config.yaml").read_text())["start_from"]
    place = tmp_path / Path(source).name
    shutil.copytree(CHECKOUT / "tests/released/07698f7/runs" / place.name, place)
    assert {Path(robot.run).name for robot in ancestry(run)} == {place.name, "started"}
    assert {robot["run"] for robot in calls.descent({"run": "started"})["robots"]} == {
        None,
        "started",
    }
    shutil.move(place, folder)
    homes = {robot["run"] for robot in calls.descent({"run": "started"})["robots"]}
    assert homes == {place.name, "started"}
