"""Sweeps, launchers, and one population on several devices and processes."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

# Importing it closes all log handlers. During a test, absl's would close pytest's stderr.
import submitit  # noqa: F401

from evogym_physics import InputError
from evogym_search.config import Distributed
from evogym_search.run.links import open_link
from run_helpers import COMMAND, SMALL, outcome, summary, wait_for


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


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
    shutil.rmtree("moved/1")
    assert "4 runs: 2 finished, 1 failed, 1 not started" in cli("report", "moved").out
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


def test_a_joblib_sweep_shares_the_cores_stops_cleanly_and_goes_on_under_submitit(cli, monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    Path("mine.py").write_text(
        "import os\nimport evogym_physics as ep\n"
        "def fitness(measures):\n"
        "    assert os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] == 'false'  # on a GPU too\n"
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
    joining = f"distributed.coordinator={free_address()}", "distributed.processes=2"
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


def gathered(address, processes, process):
    with ExitStack() as stack:
        link = open_link(Distributed(False, address, processes, process), stack)
        return link.gather(bytes([process]) * 10**6 * process)


def test_processes_may_start_in_any_order_and_hear_everyone_in_order():
    address = free_address()
    with ThreadPoolExecutor(3) as pool:
        heard = list(pool.map(lambda process: gathered(address, 3, process), (2, 1, 0)))
    assert heard == [[b"", b"\1" * 10**6, b"\2" * 2 * 10**6]] * 3


def test_a_check_of_the_port_takes_no_place_and_a_missing_process_is_counted(monkeypatch):
    monkeypatch.setattr("evogym_search.run.links._SECONDS_TO_JOIN", 3)
    host, port = (address := free_address()).split(":")
    with ThreadPoolExecutor(2) as pool:
        leader = pool.submit(gathered, address, 3, 0)
        while not leader.done():
            with socket.socket() as check:
                if check.connect_ex((host, int(port))) == 0:
                    break
        pool.submit(gathered, address, 3, 1)
        assert "only 2 of 3" in str(leader.exception())


def test_processes_that_disagree_on_their_count_are_refused():
    address = free_address()
    with ThreadPoolExecutor(1) as pool:
        follower = pool.submit(gathered, address, 3, 1)
        with pytest.raises(InputError, match="the same count"):
            gathered(address, 2, 0)
        assert isinstance(follower.exception(), EOFError | OSError)


def test_a_coordinator_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        joining = "distributed.processes=2", "distributed.process=0"
        result = cli(*SMALL, f"distributed.coordinator=127.0.0.1:{port}", *joining)
    assert (result.code, str(port) in result.err) == (2, True)


@pytest.mark.usefixtures("native")
def test_processes_that_have_joined_by_jax_share_a_search(cli):
    if not Path("/etc/hosts").exists() or not any(
        line.startswith("127.") and socket.gethostname() in line.split()
        for line in Path("/etc/hosts").read_text().splitlines()
    ):
        pytest.skip("JAX's collectives listen at this machine's name, which is not on loopback")
    script = (
        "import sys, jax\n_, address, rank, *settings = sys.argv\n"
        "jax.distributed.initialize(address, 2, int(rank), coordinator_bind_address=address,"
        " cluster_detection_method='deactivate')\n"
        "from evogym_search.cli import main\nmain(settings)"
    )
    settings, address = (*SMALL, "generations=2"), free_address()
    processes = [
        subprocess.Popen([sys.executable, "-c", script, address, rank, *settings, "run_dir=shared"])
        for rank in "01"
    ]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    assert cli(*settings, "run_dir=alone").code == 0
    assert (summary("shared")["devices"], outcome("shared")) == (2, outcome("alone"))
