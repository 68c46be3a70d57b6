"""Whole runs, through the command line."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import evogym_physics as ep
import evogym_search as es
from evogym_physics.render.colors import ACTUATOR_SHADES

SMALL = "population=8", "episode_steps=40", "checkpoint_seconds=0"
COMMAND = shutil.which("evogym-search", path=Path(sys.executable).parent)


def rows(path, without=()):
    with path.open(newline="") as stream:
        return [
            {k: v for k, v in row.items() if k not in without} for row in csv.DictReader(stream)
        ]


def outcome(run):
    champion = es.load_champion(run)
    return (
        rows(run / "metrics.csv", without=["seconds"]),
        rows(run / "individuals.csv"),
        champion.reward,
        champion.actions.tolist(),
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Six generations by the installed command, away from the checkout."""
    folder = tmp_path_factory.mktemp("work")
    result = subprocess.run(
        [COMMAND, *SMALL, "generations=6"], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert [path.name for path in folder.iterdir()] == ["results"]
    (run,) = (folder / "results/runs").iterdir()
    return run, result


def test_a_run_writes_its_folder_and_says_what_it_found(finished):
    run, result = finished
    summary, metrics = json.loads((run / "summary.json").read_text()), rows(run / "metrics.csv")
    assert (summary["stopped_by"], summary["episodes"]) == ("generations", 48)
    assert [int(row["episodes"]) for row in metrics] == [8, 16, 24, 32, 40, 48]
    assert float(metrics[-1]["best_fitness"]) > float(metrics[0]["best_fitness"])
    assert float(metrics[-1]["best_reward"]) == summary["champion"]["reward"]
    assert f"{summary['champion']['reward']:.4f}" in result.stdout
    assert f"{run.name}/champion.gif" in result.stdout.replace("\\", "/")
    assert "best reward" in result.stderr
    assert len(list((run / "checkpoints").iterdir())) == 3
    with Image.open(run / "champion.gif") as gif, Image.open(run / "fitness.png") as plot:
        assert gif.n_frames > 3
        assert len(plot.getcolors(2**24)) > 10


def test_every_individual_is_valid_and_descends_from_an_earlier_one(finished):
    individuals = rows(finished[0] / "individuals.csv")
    assert [int(row["id"]) for row in individuals] == list(range(48))
    assert "invalid_body" not in {row["status"] for row in individuals}
    for row in individuals[8:]:
        parent = individuals[int(row["parents"])]
        assert int(parent["generation"]) < int(row["generation"])
        assert row["operator"] == "body+controller" or row["body"] == parent["body"]


def test_the_champion_opens_as_evogyms_files_do_and_replays_exactly(finished):
    path = finished[0] / "champion.npz"
    with np.load(path) as archive:
        assert archive.files[:5] == ["body", "connections", "task", "reward", "actions"]
    champion = es.load_champion(path)
    np.testing.assert_array_equal(ep.load_body(path), champion.body)
    assert champion.actions.dtype == np.float64
    actions = ep.to_cell_actions(champion.body, champion.actions)
    replay = ep.evaluate_actions(champion.task, champion.body[None], actions[None])
    assert replay.reward[0] == champion.reward


def test_a_moved_run_resumes_past_a_damaged_checkpoint_to_the_same_end(cli, finished, caplog):
    assert cli(*SMALL, "generations=3", "run_dir=first").code == 0
    run = Path("first").rename("moved (é)")
    newest = max((run / "checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:500])
    for log in run.glob("*.csv"):  # as a spreadsheet saves them
        log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("resume", run, "generations=6").code == 0
    assert "is damaged" in caplog.text
    assert outcome(run) == outcome(finished[0])
    summary = (run / "summary.json").read_text()
    assert "already met generations=6" in cli("resume", run, "backend=jax").out
    shutil.rmtree(run / "checkpoints")
    assert "no checkpoints" in cli("resume", run, "generations=1").err
    assert outcome(run) == outcome(finished[0])
    assert (run / "summary.json").read_text() == summary


def test_ctrl_c_saves_and_a_live_run_keeps_others_out(cli, finished):
    process = subprocess.Popen(
        [COMMAND, *SMALL, "max_minutes=5", "run_dir=live"], stderr=subprocess.PIPE, text=True
    )
    try:
        while not Path("live/metrics.csv").exists():
            assert process.poll() is None
            time.sleep(0.05)
        assert "another evogym-search is running" in cli("resume", "live").err
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert process.returncode == 130
    assert json.loads(Path("live/summary.json").read_text())["stopped_by"] == "interrupted"
    assert es.load_champion("live").steps == 40


def test_a_sweep_gives_each_job_a_folder_and_stops_at_the_first_budget(cli):
    budgets = "generations=50", "max_steps=600", "target_reward=-1,99"
    assert cli(*SMALL, "run_dir=sweep", "-m", *budgets, "log_individuals=false").code == 0
    summaries = [json.loads(Path(f"sweep/{job}/summary.json").read_text()) for job in (0, 1)]
    stops = [(summary["stopped_by"], summary["generations"]) for summary in summaries]
    assert stops == [("target_reward", 1), ("max_steps", 2)]
    assert not Path("sweep/0/individuals.csv").exists()


def test_a_run_is_never_overwritten_and_resume_refuses_other_changes(cli, finished):
    run = finished[0]
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    assert "already holds a run" in cli(f"run_dir={run}").err
    assert "already holds a run" in cli("-m", "seed=0,1", f"run_dir={run}").err
    assert "not an empty folder" in cli(f"run_dir={run.parent}").err
    assert "cannot change population" in cli("resume", run, "population=9").err
    assert "generations" in cli("resume", run, "generations=many").err
    assert before == {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def test_render_draws_champions_and_stills_and_replaces_nothing(cli, finished):
    assert cli("render", finished[0], "walk.webp", "width=200", "height=100").code == 0
    with Image.open("walk.webp") as image:
        assert (image.format, image.size, image.is_animated) == ("WEBP", (200, 100), True)
    assert "--force" in cli("render", finished[0] / "champion.npz", "walk.webp").err

    Path("body.txt").write_text("3 3\n4 0\n")
    ep.get_task("Lifter-v0").world.to_json("pit.json")
    for source, output in (
        ("body.txt", "body.png"),
        ("body.txt", "body_2.png"),
        ("pit.json", "pit.png"),
    ):
        assert cli("render", source).out == f"Wrote {output}\n"
    orange = ACTUATOR_SHADES[ep.H_ACT][1]
    for name, has_robot in (("body.png", True), ("pit.png", False)):
        with Image.open(name) as still:
            assert np.all(np.array(still) == orange, axis=-1).any() == has_robot


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"actions": np.ones((40, 99))}, "actuators"),
        ({"world": "{"}, "not a usable champion"),
        ({"controller": np.array([{}], object)}, "pickled"),
    ],
)
def test_a_bad_champion_is_refused(cli, finished, changes, message):
    with np.load(finished[0] / "champion.npz") as archive:
        np.savez("bad.npz", **dict(archive) | changes)
    result = cli("render", "bad.npz")
    assert result.code == 2
    assert "bad.npz" in result.err
    assert message in result.err


def test_a_run_stored_in_format_version_1_still_opens_and_resumes(cli):
    run = Path(shutil.copytree(Path(__file__).parent / "run_version_1", "old"))
    champion, before = es.load_champion(run), rows(run / "individuals.csv")
    assert champion.reward == json.loads((run / "summary.json").read_text())["champion"]["reward"]
    assert cli("resume", run, "generations=3").code == 0
    after = rows(run / "individuals.csv")
    assert after[:16] == before
    assert [0 <= int(row["parents"]) < 16 for row in after[16:]] == [True] * 8
