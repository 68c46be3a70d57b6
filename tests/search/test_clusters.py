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
from unittest import mock

import jax
import pytest

# Importing it closes all log handlers. During a test, absl's would close pytest's stderr.
import submitit
from submitit.core.utils import UncompletedJobError

from evogym_physics import InputError, thread_count
from evogym_search.cli.slurm import submitting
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
    assert "strategy.tournament is 0" in Path("moved/report.html").read_text("utf-8")


def test_a_users_config_folder_adds_a_preset(cli):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/pair.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /strategy: afpo\ngenerations: 1\n"
        "hydra:\n  sweeper:\n    params:\n      seed: 3,4\n"
    )
    assert cli("experiment=pair", "-cd", "mine", *SMALL, "-m", "run_dir=sweep").code == 0
    assert [summary(f"sweep/{job}")["seed"] for job in (0, 1)] == [3, 4]
    assert "afpo" in Path("sweep/0/config.yaml").read_text()


@pytest.mark.posix
def test_a_joblib_sweep_shares_the_cores_stops_cleanly_and_goes_on_under_submitit(cli, monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    monkeypatch.delenv("EVOGYM_THREADS", raising=False)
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
    cores = thread_count()
    assert [path.name for path in Path().glob("threads_*")] == [f"threads_{max(1, cores // 2)}"]
    assert [summary(f"sweep/{job}")["stopped_by"] for job in (0, 1)] == ["interrupted"] * 2
    assert not Path("sweep/2/config.yaml").exists()

    result = cli("resume", "sweep", "generations=1", "hydra/launcher=submitit_local")
    assert (result.code, "3 of 3 jobs finished" in result.out) == (0, True)
    assert Path("sweep/.submitit").is_dir()
    assert cli(*settings, "generations=1", "seed=2", "run_dir=alone").code == 0
    assert outcome("sweep/2") == outcome("alone")


def test_a_job_that_submitit_does_not_requeue_is_unfinished_and_not_failed(cli, monkeypatch):
    refusal = UncompletedJobError("Job not requeued because: timed-out too many times.")
    monkeypatch.setattr("evogym_search.run.searching.start", mock.Mock(side_effect=refusal))
    result = cli("-m", "run_dir=sweep")
    assert (result.code, "0 is unfinished" in result.out) == (130, True)
    assert not Path("sweep/0/error.txt").exists()


@pytest.mark.posix
@pytest.mark.parametrize(("state", "code"), [("CANCELLED by 0", 130), ("OUT_OF_MEMORY", 1)])
def test_a_sweep_waits_for_the_jobs_after_one_that_slurm_ended(cli, monkeypatch, state, code):
    def submit(*_):
        assert os.environ["SRUN_CPUS_PER_TASK"] == "16"
        return [submitit.LocalJob("logs", name) for name in ("7_0", "7_1")]

    monkeypatch.setattr(submitit.AutoExecutor, "map_array", submit)
    monkeypatch.setattr(submitit.LocalJob, "state", state)
    monkeypatch.setattr(submitit.Job, "results", mock.Mock(side_effect=UncompletedJobError))
    launcher = "hydra/launcher=submitit_local", "hydra.launcher.cpus_per_task=16"
    result = cli("-m", "seed=0,1", *launcher, "run_dir=sweep")
    assert (result.code, f"7_1 ended without a result, last known as {state}" in result.err) == (
        code,
        True,
    )
    assert "0 of 2 jobs finished.\n  0 has not started\n  1 has not started" in result.out


@pytest.mark.parametrize("gone", [(0, "", ""), (1, "", "error: Invalid job id specified")])
def test_the_wait_ends_for_a_job_that_left_the_queue_with_no_record(monkeypatch, gone):
    answers = (0, "7_1 PD", ""), (1, "", "error: Unable to contact slurm controller"), gone
    squeue = mock.Mock(side_effect=[subprocess.CompletedProcess([], *a) for a in answers])
    monkeypatch.setattr("evogym_search.cli.slurm.subprocess", mock.Mock(run=squeue))
    monkeypatch.setattr("evogym_search.cli.slurm.time", mock.Mock())
    with submitting(mock.Mock(cpus_per_task=None)):
        submitit.SlurmJob.wait(mock.Mock(done=lambda: False))
    assert squeue.call_count == 3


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
        assert isinstance(follower.exception(), ConnectionError)


@pytest.fixture
def slurm_task(monkeypatch):
    """Sets srun's variables for one of two tasks, and gives the settings of JAX that it makes."""
    settings = {}
    monkeypatch.setattr(jax.config, "update", settings.__setitem__)

    def become(rank, nodes="127.0.0.1"):
        step = {"STEP_NODELIST": nodes, "JOB_ID": 4097, "NTASKS": 2, "PROCID": rank, "LOCALID": 3}
        for name, value in step.items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        return settings

    return become


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("joining", ["distributed.processes=2", "distributed.slurm=true"])
def test_a_coordinator_port_that_is_taken_is_named(cli, monkeypatch, slurm_task, joining, rank):
    monkeypatch.setattr("evogym_search.run.links._SECONDS_TO_JOIN", 0.1)
    slurm_task(rank)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli(
            f"distributed.coordinator=127.0.0.1:{port}", f"distributed.process={rank}", joining
        )
    assert (result.code, str(port) in result.err, "a free port" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("nodes", "first"),
    [("one", "one"), ("a,b[1-2]", "a"), ("n[07-09,12],m", "n07"), ("r[1,3]-n[2-4]x", "r1-n2x")],
)
def test_a_slurm_task_follows_the_steps_first_node_on_its_own_gpu(slurm_task, nodes, first):
    settings = slurm_task(1, nodes)
    with mock.patch("evogym_search.run.links._follow") as follow:
        open_link(Distributed(slurm=True), None)
    follow.assert_called_once_with((first, 61441), 1, 2, None)
    assert settings["jax_cuda_visible_devices"] == "3"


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
