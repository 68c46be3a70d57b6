"""Sweeps, launchers, and one population on several devices and processes."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

# Importing it closes all log handlers. During a test, absl's would close pytest's stderr.
import submitit  # noqa: F401

from run_helpers import COMMAND, SMALL, outcome, summary, wait_for


def test_a_failed_job_hides_no_other_and_a_moved_sweep_is_extended_and_reported(cli):
    sweep = *SMALL, "-m", "generations=2", "strategy.tournament=0,2", "seed=0,1", "run_dir=first"
    result = cli(*sweep)
    assert result.code == 1
    assert "2 of 4 jobs finished.\n  0 failed: strategy.tournament is 0" in result.out
    assert cli(*sweep).out.count("has met generations=2") == 2
    assert "another sweep" in cli(*sweep, "population=9").err
    Path("first").rename("moved")
    assert "cannot change seed" in cli("resume", "moved", "seed=3").err
    assert "verbos" in cli("resume", "moved", "hydra.verbos=true").err
    cli("resume", "moved", "generations=3")
    assert (
        cli(*SMALL, "generations=3", "strategy.tournament=2", "seed=1", "run_dir=alone").code == 0
    )
    assert outcome("moved/3") == outcome("alone")
    assert cli("report", "moved").code == 0
    assert "strategy.tournament is 0" in Path("moved/report.html").read_text()


def test_a_users_config_folder_adds_a_preset(cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/pair.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /strategy: afpo\ngenerations: 1\n"
        "hydra:\n  sweeper:\n    params:\n      seed: 3,4\n"
    )
    assert cli("experiment=pair", "-cd", "mine", *SMALL, "-m", "run_dir=sweep").code == 0
    assert [summary(f"sweep/{job}")["seed"] for job in (0, 1)] == [3, 4]
    assert "afpo" in Path("sweep/0/config.yaml").read_text()


def test_a_joblib_sweep_shares_the_cores_stops_cleanly_and_goes_on_under_submitit(cli):
    Path("mine.py").write_text(
        "import os\nimport evogym_physics as ep\n"
        "def fitness(measures):\n"
        "    open(f'threads_{ep.thread_count()}', 'w').close()\n    return measures.reward\n"
    )
    settings = *SMALL, "fitness=mine.py:fitness", "generations=100000"
    launcher = "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    with subprocess.Popen(
        [COMMAND, "-m", *settings, "seed=0,1,2", *launcher, "run_dir=sweep"]
    ) as process:
        try:
            for job in (0, 1):
                wait_for(f"sweep/{job}/checkpoints/*.npz", process)
            process.send_signal(signal.SIGTERM)
            assert process.wait(timeout=120) == 130
        finally:
            process.kill()
    cores = len(os.sched_getaffinity(0))
    assert [path.name for path in Path().glob("threads_*")] == [f"threads_{max(1, cores // 2)}"]
    assert [summary(f"sweep/{job}")["stopped_by"] for job in (0, 1)] == ["interrupted"] * 2
    assert not Path("sweep/2/config.yaml").exists()

    result = cli("resume", "sweep", "generations=1", "hydra/launcher=submitit_local")
    assert (result.code, "3 of 3 jobs finished" in result.out) == (0, True)
    assert Path("sweep/.submitit").is_dir()
    assert cli(*settings, "generations=1", "seed=2", "run_dir=alone").code == 0
    assert outcome("sweep/2") == outcome("alone")


@pytest.mark.usefixtures("native")
def test_two_processes_with_two_devices_each_go_on_as_one_device_would(cli):
    settings = *SMALL, "population=37"
    assert cli(*settings, "generations=4", "run_dir=alone").code == 0
    assert cli(*settings, "generations=2", "run_dir=shared").code == 0
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    joining = f"distributed.coordinator={address}", "distributed.processes=2"
    Path("elsewhere").mkdir()
    processes = [
        subprocess.Popen(
            [COMMAND, "resume", "shared", "generations=4", *joining, f"distributed.process={rank}"],
            cwd=folder,
            env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"},
        )
        for rank, folder in enumerate((".", "elsewhere"))
    ]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    assert summary("shared")["devices"] == 4
    assert outcome("shared") == outcome("alone")
    assert not list(Path("elsewhere").iterdir())
