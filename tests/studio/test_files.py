"""Opening and saving, and staying inside the folder."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_physics.tasks.scenes import load_scene
from evogym_search.studio.drawing import Drawing
from studio_helpers import random_object

TESTS = Path(__file__).parents[1]


def as_drawing(opened):
    """As the page sends it back."""
    if "robot" in opened:
        opened = {"drawing": Drawing(objects=[]).as_message() | {"objects": [opened["robot"]]}}
    return json.loads(json.dumps(opened["drawing"]))


def saved_again(calls, opened, kind="world"):
    request = {"drawing": as_drawing(opened), "kind": kind, "path": "again", "replace": True}
    return calls.save(request)["path"]


def test_opening_and_saving_each_task_changes_nothing(calls, folder):
    for task in ep.TASK_IDS:
        path = folder / saved_again(calls, calls.open_task({"task": task}))
        first = path.read_text()
        document = json.loads(first)
        assert tuple(document.pop("metadata")["spawn"].values()) == ep.get_task(task).spawn
        assert document == load_scene(task).to_json_dict()
        saved_again(calls, calls.open_file({"path": path.name}))
        assert path.read_text() == first


@pytest.mark.parametrize("seed", range(8))
def test_any_world_comes_back_with_its_cuts_and_its_other_keys(calls, folder, seed):
    rng, world = np.random.default_rng(seed), ep.EvoWorld()
    for number in range(4):
        obj = random_object(f"é{number}", rng)
        obj.set_pos(8 * number, rng.integers(5))
        world.add_object(obj)
    world.grid_size = 50, 20
    metadata = {"spawn": [3, 4], "target": "far", "direction": -1, "author": "me"}
    document = world.to_json_dict() | {"start_height": 6} | [{}, {"metadata": metadata}][seed % 2]
    document["objects"]["é1"]["colour"] = "red"
    (folder / "mine.json").write_text(json.dumps(document), encoding=["utf-8", "utf-16"][seed // 4])
    opened = calls.open_file({"path": "mine.json"})
    assert json.loads((folder / saved_again(calls, opened)).read_text()) == document
    if seed % 2:
        assert (opened["drawing"]["spawn"], opened["drawing"]["direction"]) == ((3, 4), "left")
        opened["drawing"]["spawn"] = 5, 6
        edited = json.loads((folder / saved_again(calls, opened)).read_text())
        assert edited["metadata"] == metadata | {"spawn": {"x": 5, "y": 6}}


@pytest.mark.parametrize("path", sorted(TESTS.glob("physics/world/files/*")), ids=lambda p: p.name)
def test_a_file_opens_as_the_command_line_reads_it(calls, folder, path, monkeypatch):
    request = {"name": path.name, "content": base64.b64encode(path.read_bytes()).decode()}
    monkeypatch.chdir(path.parent)
    if path.name.startswith("terrain"):
        again = ep.EvoWorld.from_json(folder / saved_again(calls, calls.open_upload(request)))
        assert again.to_json_dict() == ep.EvoWorld.from_json(path).to_json_dict()
    elif path.name.startswith("not_"):
        with pytest.raises(ep.InputError) as expected:
            ep.load_robot(path.name)
        with pytest.raises(ep.InputError) as found:
            calls.open_upload(request)
        assert str(found.value) == str(expected.value)
    else:
        again = ep.load_robot(folder / saved_again(calls, calls.open_upload(request), "robot"))
        np.testing.assert_equal(again, ep.load_robot(path))
    assert {entry.stem for entry in folder.iterdir()} <= {"again"}


def test_a_champion_opens_in_its_world_and_a_population_as_a_choice(calls, folder, stored):
    run = stored("given_robot")
    champion = es.load_champion(run)
    opened = calls.open_file({"path": "given_robot/champion.npz"})
    again = ep.load_robot(folder / saved_again(calls, opened, "robot"))
    np.testing.assert_equal(again, (champion.body, champion.connections))
    world = ep.EvoWorld.from_json(folder / saved_again(calls, opened))
    assert world.to_json_dict()["objects"] == champion.scene().to_json_dict()["objects"]
    choice = calls.open_file({"path": "given_robot/population.npz"})
    assert choice["count"] == len(choice["bodies"]) == len(es.load_population(run).bodies)


@pytest.mark.parametrize("name", ["", "worlds/", "worlds/.", ".json", "~/hills", "a\ud800"])
def test_a_name_that_would_hide_the_file_is_refused(calls, folder, name):
    with pytest.raises(ep.InputError, match=r"cannot be called|outside"):
        calls.save(
            {
                "drawing": Drawing(objects=[]).as_message() | {"size": [1, 1]},
                "kind": "world",
                "path": name,
            }
        )
    assert not any(folder.iterdir())


@pytest.mark.posix
def test_nothing_outside_the_folder_is_read_or_written(calls, folder, stored, tmp_path):
    outside = shutil.move(stored("afpo"), tmp_path)
    (tmp_path / "body.txt").write_text("3 3")
    (folder / "link").symlink_to(tmp_path)
    (folder / "body.txt").symlink_to(tmp_path / "body.txt")
    (stored("snes") / "error.txt").symlink_to(tmp_path / "body.txt")
    drawing = as_drawing(calls.open_task({"task": "Walker-v0"}))
    for place in "..", "link", str(tmp_path):
        for call in calls.open_file, calls.save, calls.descent, calls.resume, calls.elites:
            request = {"path": f"{place}/body.txt", "run": f"{place}/afpo", "kind": "world"}
            with pytest.raises(ep.InputError, match="outside the studio's folder"):
                call(request | {"drawing": drawing})
    assert sorted(tmp_path.iterdir()) == [Path(outside), tmp_path / "body.txt", folder]
    assert calls.files({})["files"] == ["snes/champion.npz", "snes/population.npz"]
    (run,) = calls.runs({})["runs"]
    assert run["problems"] == [
        "snes/error.txt leads outside the studio's folder. Copy the file in."
    ]
