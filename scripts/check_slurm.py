"""Runs sweeps and the manual's job file on a real Slurm, through time limits and cancellations.

    sudo .venv/bin/python scripts/check_slurm.py NEW_FOLDER

Each run must end as it does when left alone. It takes about 15 minutes, mostly of waiting.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from environment import CHECKOUT
from evogym_search import load_champion
from evogym_search.files import names
from one_node_slurm import PACKAGES, cluster, listeners, output_of, wait_until

_SETTINGS = (
    *("population=8", "episode_steps=40", "generations=30", "fitness=slow.py:fitness"),
    *("champion.starts=2", "champion.held_out=3", "render.width=100", "render.height=100"),
)
_FITNESS = """
import os, time
def fitness(measures):
    if "IS_SLOW" in os.environ and "SLURM_RESTART_COUNT" not in os.environ:
        time.sleep(4)  # so that a job's first turn reaches its time limit
    return measures.reward
"""
_TWO_MINUTES = "timeout_min=2", "signal_delay_s=10"


def check(what: str, is_so: object) -> None:
    if not is_so:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def check_same(what: str, folder: str, seed: int) -> None:
    logs, champions = set(), set()
    for run in Path(folder), Path("alone", str(seed)):
        logs.add((run / names.INDIVIDUALS).read_bytes())
        champions.add(load_champion(run).actions.tobytes())
    check(f"{what} ends as if left alone", len(logs) == len(champions) == 1)


@contextmanager
def sweep(
    folder: str, seeds: str, *launching: str, is_slow: bool = True
) -> Iterator[subprocess.Popen[bytes]]:
    command = ["evogym-search", "-m", *_SETTINGS, f"seed={seeds}", f"run_dir={folder}"]
    command += ["hydra/launcher=submitit_slurm", *(f"hydra.launcher.{word}" for word in launching)]
    variables = os.environ | {"IS_SLOW": "yes"} if is_slow else None
    with subprocess.Popen(command, env=variables) as process:
        try:
            yield process
        finally:
            process.kill()


def exit_code(process: subprocess.Popen[bytes]) -> int:
    wait_until("the sweep ends", lambda: process.poll() is not None)
    return process.returncode


def check_requeued(log: Path) -> None:
    first_turn, going_on, _ = log.read_text().partition("Going on from generation")
    check("it is requeued, and goes on from its checkpoint", going_on)
    check("its first turn played no final", "The champion earned" not in first_turn)


def plain_sweep() -> None:
    with sweep("plain", "0,1", "cpus_per_task=2", is_slow=False) as process:
        check("a sweep finishes", exit_code(process) == 0)
    for seed in 0, 1:
        check_same(f"job {seed}", f"plain/{seed}", seed)


def time_limit() -> None:
    with sweep("limited", "0", *_TWO_MINUTES, "max_num_timeout=1") as process:
        check("a job that is longer than its time limit finishes", exit_code(process) == 0)
    check_requeued(next(Path("limited/.submitit").glob("*/*.out")))
    check_same("it", "limited/0", 0)


def cancellations() -> None:
    """Job 0 is cancelled as it runs, job 1 as it waits, and job 2 may not be requeued."""
    with sweep("cut", "0,1,2", *_TWO_MINUTES, "array_parallelism=1") as process:
        wait_until("job 0 runs", lambda: any(Path("cut/0", names.CHECKPOINTS).glob("*.npz")))
        array = output_of("squeue", "--noheader", "--states=running", "--format=%F")
        output_of("scancel", f"{array}_1", f"{array}_0")
        check("a sweep with cancelled jobs exits with 130", exit_code(process) == 130)
    check("no job is recorded as failed", not any(Path("cut").glob(f"*/{names.ERROR}")))
    check("the cancelled job has a champion", Path("cut/0", names.CHAMPION).exists())
    check("the sweep waited for job 2", any(Path("cut/2", names.CHECKPOINTS).glob("*.npz")))
    check("which ran out of time without a final", not Path("cut/2", names.CHAMPION).exists())
    report = output_of("evogym-search", "report", "cut")
    check("the report has all three", "1 interrupted, 1 unfinished, 1 not started" in report)
    output_of("evogym-search", "resume", "cut", "hydra/launcher=basic")
    for seed in 0, 1, 2:
        check_same(f"resumed, job {seed}", f"cut/{seed}", seed)


def job_file() -> None:
    manual = (CHECKOUT / "docs/how-to/sweeps.md").read_text(encoding="utf-8")
    text = re.findall(r"```bash\n(.*?)```", manual, re.DOTALL)[0]
    Path("job.sh").write_text(re.sub(r"population=\d+ max_steps=\d+", " ".join(_SETTINGS), text))
    size = "--nodes=1", "--ntasks-per-node=2", "--cpus-per-task=2", "--time=2", "--signal=USR2@10"
    output_of("sbatch", *size, "--export=ALL,IS_SLOW=yes", "--output=job.log", "job.sh")
    wait_until("the job ends", lambda: not output_of("squeue", "--noheader"))
    check("the job file runs on two processes", "on 2 devices" in Path("job.log").read_text())
    check_requeued(Path("job.log"))
    check_same("it", "big_run", 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a new one, for the runs and Slurm's logs")
    folder = parser.parse_args().folder.absolute()
    if not shutil.which("slurmdbd") or os.geteuid() != 0 or folder.exists():
        parser.error(f"give a new folder, as root, with Debian's {PACKAGES} installed.")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with cluster(folder / "slurm"):
        os.chdir(folder)
        Path("slow.py").write_text(_FITNESS)
        output_of("evogym-search", "-m", *_SETTINGS, "seed=0,1,2", "run_dir=alone")
        for scenario in plain_sweep, time_limit, cancellations, job_file:
            scenario()
        print(f"{output_of('sinfo', '--version')} passed. On loopback alone:", *sorted(listeners))


if __name__ == "__main__":
    main()
