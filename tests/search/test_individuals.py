"""Any robot of a run, by its id."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from imageio_ffmpeg import read_frames
from PIL import Image

import evogym_physics as ep
import evogym_search as es
from evogym_search.files import tables
from evogym_search.files.individuals import find_individual, read_log
from evogym_search.text import body_grid
from run_helpers import SMALL, rows

STORED = Path(__file__).parents[1] / "released/07698f7/runs"


@pytest.fixture
def old(cli, native):
    """A released run, whose robot 11 is an elite, and whose robot 2 is long gone."""
    return rows(shutil.copytree(STORED / "map_elites", Path("old")) / "individuals.csv")


def test_a_robot_that_was_kept_is_scored_and_exported(cli, old):
    assert (
        f"a reward of {float(old[11]['reward']):.4f}"
        in cli("evaluate", "old", "--individual", 11).out
    )
    assert cli("export", "old", "--individual", 11).code == 0
    robot, actions = es.load_individual("old", 11), np.load("old/export_11/actions.npy")
    assert (robot.id, robot.generation) == (11, 1)
    np.testing.assert_array_equal(
        ep.load_body("old/export_11/robot.npz"), body_grid(old[11]["body"])
    )
    np.testing.assert_array_equal(actions, robot.actions)
    assert "--force" in cli("export", "old", "--individual", 11).err


def test_without_its_controller_there_is_the_body_and_the_setting_is_named(cli, old):
    results = [cli(name, "old", "--individual", 2) for name in ("render", "export", "evaluate")]
    assert [(r.code, "keep_controllers=all" in r.err) for r in results] == [
        (0, True),
        (0, True),
        (2, True),
    ]
    assert Image.open("old_2.png").size == (600, 300)
    assert [path.name for path in Path("old/export_2").iterdir()] == ["robot.npz"]
    np.testing.assert_array_equal(ep.load_body("old/export_2/robot.npz"), body_grid(old[2]["body"]))


def test_what_does_not_exist_is_refused_with_the_nearest(cli, old):
    assert "nearest ids are 21, 22, 23" in cli("render", "old", "--individual", 99).err
    assert "whole number" in cli("render", "old", "--individual", "9" * 400).err
    assert "Did you mean old?" in cli("evaluate", "odd", "--individual", 1).err
    assert "Name the run's folder" in cli("export", "old/champion.npz", "--individual", 1).err


def test_a_users_controller_is_not_run_unasked(cli, old):
    config = Path("old/config.yaml")
    config.write_text(config.read_text().replace("evogym_search.Oscillator", "mine.py:Mine"))
    for command in "render", "export", "evaluate":
        assert "--trust-code" in cli(command, "old", "--individual", 11).err


def test_controllers_are_kept_as_asked_even_before_there_is_a_champion(cli, native):
    assert (
        cli(
            *SMALL, "generations=2", "keep_controllers=best", "precision=float64", "run_dir=run"
        ).code
        == 0
    )
    assert cli("resume", "run", "generations=3", "keep_controllers=all").code == 0
    shutil.rmtree("run/checkpoints")
    for name in "champion.npz", "population.npz":
        Path("run", name).unlink()
    robots = rows("run/individuals.csv")
    best = [max(range(n, n + 8), key=lambda i: float(robots[i]["fitness"])) for n in (0, 8)]
    assert [i for i in range(24) if find_individual(Path("run"), i).params] == [
        *best,
        *range(16, 24),
    ]
    assert es.load_individual("run", 19).reward == pytest.approx(
        float(robots[19]["reward"]), abs=1e-4
    )


def test_controllers_kept_after_the_last_checkpoint_are_forgotten(cli, native):
    settings = *SMALL, "keep_controllers=all", "precision=float64", "run_dir=run"
    assert cli(*settings, "generations=2").code == 0
    shutil.copytree("run/checkpoints", "at_the_kill")
    assert cli("resume", "run", "generations=4").code == 0
    shutil.rmtree("run/checkpoints")
    Path("at_the_kill").rename("run/checkpoints")
    assert cli("resume", "run", "generations=3").code == 0
    assert all(find_individual(Path("run"), id_).params for id_ in range(24))
    assert "has no robot 24" in cli("render", "run", "--individual", 24).err


def test_a_long_log_is_read_in_pieces_as_a_spreadsheet_saved_it(tmp_path, monkeypatch):
    expected = read_log(STORED / "islands/individuals.csv")
    header, *lines = (STORED / "islands/individuals.csv").read_text().splitlines()
    text = "\r\n".join(["My robots", header, *reversed(lines)]).replace(",", ";").replace(".", ",")
    monkeypatch.setattr(tables, "_PIECE", 300)
    (path := tmp_path / "saved.csv").write_bytes(text.encode("utf-16"))
    np.testing.assert_equal(tuple(read_log(path)), tuple(expected))
    path.write_text("\n".join([header, *lines[:30], lines[30].replace("|", "", 1)]))
    with pytest.raises(ep.InputError, match="line 32: body"):
        read_log(path)


@pytest.fixture(scope="module")
def episode():
    """A robot that slides one world unit in 100 steps."""
    world = ep.WorldObject.from_array("robot", np.array([[3, 4]])).to_world()
    start, info = ep.drawable_world(ep.compile_world_template(world, "robot"))
    return np.asarray(start) + np.linspace(0, 1, 101)[:, None, None] * (1, 0), info


def test_a_filmstrip_has_evenly_spaced_frames(episode, tmp_path):
    for name in "strip.svg", "strip.png", "strip.pdf":
        ep.save_animation(*episode, tmp_path / name, ep.RenderConfig(filmstrip=3))
    texts = [
        text
        for text in ElementTree.parse(tmp_path / "strip.svg").getroot().itertext()
        if "=" in text or "step" in text
    ]
    assert texts == ["step 0", "x = 0.10", "step 50", "x = 0.60", "step 100", "x = 1.10"]
    assert Image.open(tmp_path / "strip.png").width == 7 * 300
    assert (tmp_path / "strip.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ep.InputError, match=r"cannot be a \.gif"):
        ep.save_animation(*episode, tmp_path / "strip.gif", ep.RenderConfig(filmstrip=3))


@pytest.mark.filterwarnings("ignore:os.fork")  # the reader's
def test_a_video_has_the_frames_of_the_gif(episode, tmp_path):
    for name in "clip.mp4", "clip.gif":
        ep.save_animation(*episode, tmp_path / name, ep.RenderConfig(width=201, height=100))
    facts, *frames = read_frames(tmp_path / "clip.mp4")
    gif = Image.open(tmp_path / "clip.gif")
    assert (facts["size"], facts["fps"], len(frames)) == ((202, 100), 50, gif.n_frames)
    first = np.frombuffer(frames[0], np.uint8).reshape(100, 202, 3).astype(int)
    assert abs(first - gif.convert("RGB").resize((202, 100))).mean() < 4
