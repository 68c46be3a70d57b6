"""Whole runs, through the command line."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image
from submitit.core.job_environment import SignalHandler

import evogym_physics as ep
import evogym_search as es
from evogym_physics.render.colors import ACTUATOR_SHADES
from run_helpers import COMMAND, SMALL, outcome, rows, summary, wait_for


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Six generations by the installed command, away from the checkout."""
    folder = tmp_path_factory.mktemp("work")
    result = subprocess.run(
        [COMMAND, *SMALL, "generations=6", "pictures=true"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert [path.name for path in folder.iterdir()] == ["results"]
    (run,) = (folder / "results/runs").iterdir()
    return run, result


def test_a_run_writes_its_folder_and_says_what_it_found(finished):
    run, result = finished
    written, metrics = summary(run), rows(run / "metrics.csv")
    assert (written["stopped_by"], written["episodes"]) == ("generations", 48)
    assert [int(row["episodes"]) for row in metrics] == [8, 16, 24, 32, 40, 48]
    assert float(metrics[-1]["best_fitness"]) > float(metrics[0]["best_fitness"])
    assert f"{written['champion']['reward']:.4f}" in result.stdout
    assert f"3 held-out starts: mean {written['champion']['held_out']['mean']:.4f}" in result.stdout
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
        assert (row["operator"] == "controller") == (row["body"] == parent["body"])


def test_the_metrics_can_be_rebuilt_from_the_individuals(finished):
    individuals, changed_at, body = rows(finished[0] / "individuals.csv"), None, None
    for generation, row in enumerate(rows(finished[0] / "metrics.csv")):
        so_far = individuals[: 8 * generation + 8]
        best = max(so_far, key=lambda robot: float(robot["fitness"]))
        changed_at, body = changed_at if best["body"] == body else generation, best["body"]
        assert (row["best_fitness"], row["best_body"]) == (best["fitness"], body)
        assert int(row["body_changed_at"]) == changed_at
        assert int(row["distinct_bodies"]) == len({robot["body"] for robot in so_far})
        cells = np.array([list(robot["body"].replace("|", "")) for robot in so_far[-8:]])
        differing = (cells[:, None] != cells).mean(axis=2).sum() / (8 * 7)
        assert float(row["body_diversity"]) == pytest.approx(differing, abs=1e-6)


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
    header, *lines, last = (run / "individuals.csv").read_bytes().splitlines(keepends=True)
    (run / "individuals.csv").write_bytes(b"".join([header, last, *lines]))
    assert cli("resume", run, "generations=6").code == 0
    assert "is damaged" in caplog.text
    assert outcome(run) == outcome(finished[0])
    written = summary(run)
    assert "has met generations=6" in cli(*SMALL, "generations=3", f"run_dir={run}").out
    assert "has met generations=6" in cli("resume", run, "backend=jax").out
    shutil.rmtree(run / "checkpoints")
    assert "no checkpoints" in cli("resume", run, "generations=1").err
    assert outcome(run) == outcome(finished[0])
    assert summary(run) == written


def test_a_full_disk_leaves_the_last_good_checkpoint(cli, finished, monkeypatch):
    def until_full(stream, **arrays):
        if arrays.get("state/generations") == 4:
            stream.write(b"PK")
            raise OSError(28, "No space left on device")
        savez(stream, **arrays)

    savez = np.savez
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", until_full)
        assert "No space left" in cli(*SMALL, "generations=6", "run_dir=run").err
    assert max(Path("run/checkpoints").iterdir()).name.endswith("03.npz")
    assert "Going on from generation 3" in cli(*SMALL, "generations=6", "run_dir=run").out
    assert outcome("run") == outcome(finished[0])


@pytest.mark.posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_ends_as_if_left_alone_and_keeps_others_out_while_it_lives(cli, stop):
    settings = *SMALL, "strategy=map_elites", "generations=100000"
    with subprocess.Popen([COMMAND, *settings, "run_dir=live"], stderr=subprocess.PIPE) as process:
        try:
            wait_for("live/checkpoints/*3.npz", process)
            assert "another evogym-search is running" in cli("resume", "live").err
            process.send_signal(getattr(signal, stop))
            assert b"Traceback" not in process.communicate(timeout=120)[1]
        finally:
            process.kill()
    if stop == "SIGINT":
        assert (process.returncode, summary("live")["stopped_by"]) == (130, "interrupted")
        assert es.load_champion("live").steps == 40
    budget = f"generations={len(rows('live/metrics.csv')) + 2}"
    assert cli("resume", "live", budget).code == cli(*settings, budget, "run_dir=alone").code == 0
    assert outcome("live") == outcome("alone")
    assert rows("live/archive.csv") == rows("alone/archive.csv")


@pytest.fixture
def signalled(monkeypatch):
    """Sends the signal in the third generation. Its earlier handler is put back afterwards."""
    evaluate, earlier = es.run.hosts.evaluate, {}

    def arrange(number, handler=signal.SIG_IGN):
        def signalling(scorer, generation, *robots, **options):
            if generation == 2:
                os.kill(os.getpid(), number)
            return evaluate(scorer, generation, *robots, **options)

        monkeypatch.setattr(es.run.hosts, "evaluate", signalling)
        earlier[number] = signal.signal(number, handler)

    yield arrange
    for number, handler in earlier.items():
        signal.signal(number, handler)


@pytest.mark.posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR2"])
def test_a_schedulers_signal_saves_and_then_reaches_its_own_handler(cli, signalled, name):
    seen = []
    signalled(getattr(signal, name), lambda *_: seen.append(summary("run")["generations"]))
    assert cli(*SMALL, "generations=9", "checkpoint_seconds=99", "run_dir=run").code == 130
    assert seen == [3]
    assert Path("run/checkpoints/generation_0000000003.npz").exists()


@pytest.mark.posix
def test_a_time_limit_leaves_the_final_out_only_where_the_job_is_requeued(
    cli, signalled, monkeypatch
):
    signalled(signal.SIGUSR2)
    monkeypatch.setattr(es.run.hosts, "open_link", lambda *_: es.run.links.Link())
    assert cli(*SMALL, "generations=9", "distributed.slurm=true", "run_dir=job").code == 130
    assert Path("job/checkpoints/generation_0000000003.npz").exists()
    assert not Path("job/champion.npz").exists()

    shutil.copytree("job", "copy")
    Path("copy/checkpoints/generation_0000000003.npz").unlink()
    run = es.resume("copy", distributed__slurm=True)
    assert (run.summary["stopped_by"], run.champion.steps) == ("interrupted", 40)


@pytest.mark.posix
def test_a_time_limit_cuts_the_final_short_and_resume_plays_it(cli, monkeypatch):
    environment = mock.Mock(global_rank=0)
    job = mock.Mock(_timeout_min=1, _timeout_countdown=1)
    handler = SignalHandler(environment, mock.Mock(), job).checkpoint_and_try_requeue
    before = signal.signal(signal.SIGUSR2, handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr("submitit.core.job_environment._checkpoint", lambda *_: "")
            patch.setattr(
                es.run.outputs, "choose_champion", lambda *_: signal.raise_signal(signal.SIGUSR2)
            )
            assert cli(*SMALL, "generations=2", "run_dir=run").code == -1  # submitit's exit
    finally:
        signal.signal(signal.SIGUSR2, before)
    environment._requeue.assert_called_once()
    assert not Path("run/champion.npz").exists()
    assert cli("resume", "run").code == 0
    assert summary("run")["generations"] == 2


@pytest.mark.parametrize(
    ("budget", "generations"),
    [("max_steps=600", 2), ("max_episodes=17", 3), ("max_bodies=9", 2), ("target_reward=-1", 1)],
)
def test_a_run_stops_at_the_first_budget(cli, budget, generations):
    assert cli(*SMALL, "generations=50", budget, "run_dir=run", "log_individuals=false").code == 0
    assert summary("run")["stopped_by"] == budget.partition("=")[0]
    assert summary("run")["generations"] == generations
    assert not Path("run/individuals.csv").exists()


def test_a_run_is_never_overwritten_and_resume_refuses_other_changes(cli, finished):
    run = finished[0]
    before = {path: path.read_bytes() for path in run.rglob("[!.]*") if path.is_file()}
    same = *SMALL, "generations=6", "pictures=true", f"run_dir={run}"
    assert "has met generations=6" in cli(*same).out
    assert "already holds a run, with another seed" in cli(*same, "seed=1").err
    assert "with another strategy." in cli(*same, "strategy=afpo").err
    assert "already holds a run" in cli("-m", "seed=0,1", f"run_dir={run}").err
    assert "not an empty folder" in cli(f"run_dir={run.parent}").err
    for change in (
        "population=9",
        "strategy=afpo",
        "strategy.tournament=2",
        "+physics.slope_grip_enabled=true",
    ):
        assert (
            f"cannot change {change.strip('+').partition('=')[0]}."
            in cli("resume", run, change).err
        )
    assert "generations" in cli("resume", run, "generations=many").err
    assert before == {path: path.read_bytes() for path in run.rglob("[!.]*") if path.is_file()}

    edited = Path(shutil.copytree(run, "edited"), "config.yaml")
    edited.write_text(edited.read_text().replace("tournament: 3", "tournament: 2"))
    assert "another strategy.tournament" in cli("resume", "edited", "generations=7").err


def test_a_polish_tunes_only_controllers_and_resumes_exactly(cli, monkeypatch):
    settings = (
        *SMALL,
        "recipe=plain",
        "population=16",
        "generations=8",
        "polish.share=0.5",
        "polish.bodies=2",
    )
    assert cli(*settings, "run_dir=alone", "tensorboard=true").code == 0
    metrics, individuals = rows("alone/metrics.csv"), rows("alone/individuals.csv")
    assert [row["phase"] for row in metrics] == ["search"] * 4 + ["polish"] * 4
    assert float(metrics[-1]["best_fitness"]) > float(metrics[3]["best_fitness"])
    assert len({row["body"] for row in individuals[64:]}) == 2
    assert metrics[-1]["distinct_bodies"] == metrics[3]["distinct_bodies"]
    (events,) = Path("alone/tensorboard").iterdir()
    assert events.read_bytes().count(b"best_fitness") == 8

    run = Path(shutil.copytree("alone", "cut"))
    for path in (run / "summary.json", *sorted((run / "checkpoints").iterdir())[1:]):
        path.unlink()
    assert "Going on from generation 6" in cli("resume", run).out
    assert outcome(run) == outcome("alone")
    assert cli("resume", run, "generations=20").code == 0
    assert [row["phase"] for row in rows(run / "metrics.csv")[7:11]] == [
        "polish",
        "search",
        "search",
        "polish",
    ]


def test_evaluate_repeats_the_summary_and_tries_other_physics(cli, finished):
    def scores(*settings):
        return json.loads(cli("evaluate", finished[0], "--json", *settings).out)

    own = summary(finished[0])["champion"]
    assert scores() == own | {"task": "Walker-v0"}
    assert own["held_out"]["worst"] < own["held_out"]["mean"] != own["reward"]
    moon = scores("physics.gravity=18", "--episodes", "5")
    assert (moon["reward"] != own["reward"], moon["held_out"]["episodes"]) == (True, 5)
    assert scores("task=DownStepper-v0", "episode_steps=9")["steps"] == 9
    assert "cannot change population" in cli("evaluate", finished[0], "population=3").err


def test_export_writes_what_evogym_reads_and_replaces_nothing(cli, finished):
    assert cli("export", finished[0], "out").code == 0
    champion = es.load_champion(finished[0])
    with np.load("out/robot.npz") as archive:
        assert [a.tolist() for a in archive.values()] == [
            champion.body.tolist(),
            champion.connections.tolist(),
        ]
    world, drawn = ep.EvoWorld.from_json("out/world.json"), champion.scene()
    assert set(world.objects) == {"ground", "robot"}
    np.testing.assert_array_equal(world.grid, drawn.grid)
    np.testing.assert_array_equal(np.load("out/actions.npy"), champion.actions)
    assert "--force" in cli("export", finished[0], "out").err


def test_python_runs_and_resumes_the_same_search(finished, tmp_path):
    small = {
        "population": 8,
        "episode_steps": 40,
        "champion": {"starts": 2},
        "champion__held_out": 3,
    }
    run = es.search(strategy="ga", generations=2, run_dir=tmp_path / "run", pictures=False, **small)
    assert es.resume(run.folder, generations=6).summary["generations"] == 6
    assert outcome(run.folder) == outcome(finished[0])
    assert es.evaluate_champion(run.folder).held_out == es.load_champion(run.folder).held_out
    with pytest.raises(ep.InputError, match="top-level def"):
        es.search(fitness=lambda measures: measures.reward)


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
        ({"config": '{"seed": "${population}"}'}, "interpolation"),
        ({"config": "[]"}, "not a usable champion"),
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
    assert champion.reward == summary(run)["champion"]["reward"]
    assert es.load_population(run).params["phase"].shape[1:] == (5, 5)
    assert es.evaluate_champion(run).reward == pytest.approx(champion.reward, abs=1e-3)
    assert cli("report", run).code == cli("resume", run, "generations=3").code == 0
    after = rows(run / "individuals.csv")
    assert after[:16] == before
    assert [0 <= int(row["parents"]) < 16 for row in after[16:]] == [True] * 8


def test_a_file_system_without_locks_gets_a_warning(cli, monkeypatch, caplog):
    def flock(*arguments):
        raise OSError(524, "Unknown error")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    assert cli(*SMALL, "generations=1", "run_dir=run").code == 0
    assert "without locks" in caplog.text
