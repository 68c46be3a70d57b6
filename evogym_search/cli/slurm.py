"""What Hydra's submitit launchers leave to us."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig

_STOPPED = "CANCELLED", "TIMEOUT", "PREEMPTED"  # the states of a job that did nothing wrong


def is_refused_requeue(error: Exception) -> bool:
    """What submitit's signal handler raises in a job that has had all its turns."""
    return type(error).__name__ == "UncompletedJobError"


@contextmanager
def submitting(launcher: DictConfig) -> Iterator[None]:
    """Jobs get the cores that they ask for, and the launcher waits for all of them."""
    from submitit.core.core import Job
    from submitit.core.utils import UncompletedJobError

    results = Job.results

    def results_or_ending(job: Job[JobReturn]) -> list[JobReturn]:
        """The launcher would give up at a job without a result, while others still run."""
        try:
            return results(job)
        except UncompletedJobError as error:
            ending = f"job {job.job_id} ended as {job.state}. Its logs are in {job.paths.folder}."
            print(f"evogym-search: {ending}", file=sys.stderr)
            status = JobStatus.COMPLETED if job.state.startswith(_STOPPED) else JobStatus.FAILED
            return [JobReturn(status=status, _return_value=error)]

    # In Slurm 22.05, the srun within a job does not inherit its --cpus-per-task.
    cores = {"SRUN_CPUS_PER_TASK": str(launcher.cpus_per_task)} if launcher.cpus_per_task else {}
    with mock.patch.object(Job, "results", results_or_ending), mock.patch.dict(os.environ, cores):
        yield
