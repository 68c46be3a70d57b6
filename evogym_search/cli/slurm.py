"""What Hydra's submitit launchers leave to us."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from unittest import mock

from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig

# The last known states of a job that did nothing wrong.
_STOPPED = "CANCELLED", "TIMEOUT", "PREEMPTED", "PENDING", "UNKNOWN"
_SECONDS_BETWEEN_ASKING = 60


def is_refused_requeue(error: Exception) -> bool:
    """What submitit's signal handler raises in a job that has had all its turns."""
    return type(error).__name__ == "UncompletedJobError"


def _has_left_queue(job_id: str) -> bool:
    """False if Slurm does not answer."""
    command = "squeue", "--all", "--noheader", f"--jobs={job_id}"
    answer = subprocess.run(command, capture_output=True, text=True)
    return "Invalid job id" in answer.stderr or not (answer.returncode or answer.stdout)


def _wait(job: Any) -> None:
    """submitit asks only sacct, which never hears of an array's job that is cancelled waiting."""
    for seconds in count(1):
        if job.done():
            return
        if seconds % _SECONDS_BETWEEN_ASKING == 0 and _has_left_queue(job.job_id):
            job.watcher.update()  # for its last state
            return
        time.sleep(1)


@contextmanager
def submitting(launcher: DictConfig) -> Iterator[None]:
    """Jobs get the cores that they ask for, and the launcher waits for all of them."""
    from submitit.core.core import Job
    from submitit.core.utils import UncompletedJobError
    from submitit.slurm.slurm import SlurmJob

    results = Job.results

    def results_or_ending(job: Job[JobReturn]) -> list[JobReturn]:
        """The launcher would give up at a job without a result, while others still run."""
        try:
            return results(job)
        except UncompletedJobError as error:
            ending = f"job {job.job_id} ended without a result, last known as {job.state}"
            print(f"evogym-search: {ending}. Any logs are in {job.paths.folder}.", file=sys.stderr)
            status = JobStatus.COMPLETED if job.state.startswith(_STOPPED) else JobStatus.FAILED
            return [JobReturn(status=status, _return_value=error)]

    # In Slurm 22.05, the srun within a job does not inherit its --cpus-per-task.
    cores = {"SRUN_CPUS_PER_TASK": str(launcher.cpus_per_task)} if launcher.cpus_per_task else {}
    with (
        mock.patch.object(Job, "results", results_or_ending),
        mock.patch.object(SlurmJob, "wait", _wait),
        mock.patch.dict(os.environ, cores),
    ):
        yield
