"""The runs that the page has started: each is the ordinary command, in a process of its own."""

import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from evogym_physics import InputError

_STOPPED = 0, 130, -signal.SIGTERM  # exit codes
_LOG_TAIL = 4000  # bytes


@dataclass
class Job:
    words: list[str]
    process: subprocess.Popen[bytes]
    errors: IO[bytes]
    is_stopping: bool = False

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def failure(self) -> str | None:
        """The command's last words, if it has failed."""
        if self.is_alive or self.process.returncode in _STOPPED:
            return None
        self.errors.seek(max(0, self.errors.seek(0, os.SEEK_END) - _LOG_TAIL))
        lines = self.errors.read().decode(errors="replace").strip().splitlines()
        if self.process.returncode < 0 or not lines:
            return "the run was killed, perhaps for want of memory. Resume it."
        return lines[-1].removeprefix("evogym-search: ")

    def spoke_before(self, path: Path) -> bool:
        """Whether the file was written after the command's last words."""
        said_at = os.fstat(self.errors.fileno()).st_mtime_ns
        return path.exists() and path.stat().st_mtime_ns > said_at

    def stop(self) -> None:
        """It saves its work first."""
        self.is_stopping = True
        self.process.terminate()


class Jobs:
    """By the name of the run's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._jobs: dict[str, Job] = {}

    def all(self) -> dict[str, Job]:
        return dict(self._jobs)

    def start(self, name: str, words: list[str]) -> None:
        with self._lock:
            if (earlier := self._jobs.get(name)) and earlier.is_alive:
                raise InputError(f"{name} is running already. Wait for it, or stop it.")
            errors = TemporaryFile(dir=self._folder)  # noqa: SIM115  it lasts as long as the job
            process = subprocess.Popen(
                # Without -P, a Python file in the folder could stand in for one of our modules.
                [sys.executable, "-P", "-m", "evogym_search", *words],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,  # so that it outlives a lost terminal
            )
            self._jobs.pop(name, None)  # so that the latest is last
            self._jobs[name] = Job(words, process, errors)

    def stop(self, name: str) -> None:
        if name not in self._jobs:
            raise InputError(f"this studio did not start {name}. Stop it where it was started.")
        self._jobs[name].stop()

    def stop_all(self) -> None:
        alive = {name: job for name, job in self.all().items() if job.is_alive}
        for name, job in alive.items():
            print(f"Stopping {name}, which saves its work first.", flush=True)
            job.stop()
        for job in alive.values():
            job.process.wait()
