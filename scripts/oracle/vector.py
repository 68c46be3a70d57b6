"""The official EvoGym as a gymnasium VectorEnv, so that a learner in this Python can use it."""

import json
import subprocess
from contextlib import suppress
from typing import IO, Any, cast

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv

from evogym_physics.constants import HIGHEST_ACTION, LOWEST_ACTION
from evogym_physics.engine.native import thread_count
from oracle.client import WORKER
from oracle.interpreter import OracleError, evogym_python

RESET, STEP = b"R", b"S"  # see `serve` in worker.py


class _Worker:
    def __init__(self, job: dict[str, Any]) -> None:
        self.count = job["repeats"]
        command = [evogym_python(), "-I", str(WORKER), "--serve"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._orders = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self.send(json.dumps(job).encode() + b"\n")

    def send(self, message: bytes) -> None:
        with suppress(BrokenPipeError):  # `receive` reports it
            self._orders.write(message)
            self._orders.flush()

    def receive(self, count: int) -> np.ndarray:
        if len(data := self._answers.read(8 * count)) < 8 * count:
            raise OracleError(f"EvoGym stopped with status {self._process.wait()}.")
        return np.frombuffer(data)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class EvoGymVectorEnv(VectorEnv):
    """Copies of one robot, shared out over a process for each core. Seeds are ignored."""

    def __init__(
        self,
        task: str,
        body: np.ndarray,
        connections: np.ndarray | None,
        num_envs: int,
        action_offset: float,
    ) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.num_envs, self._offset = num_envs, action_offset
        links = None if connections is None else connections.tolist()
        job = {"task": task, "body": body.tolist(), "connections": links}
        self._shares = np.array_split(np.arange(num_envs), min(num_envs, thread_count()))
        self._workers = [_Worker(job | {"repeats": len(share)}) for share in self._shares]
        sizes = [worker.receive(2).astype(int).tolist() for worker in self._workers]
        self._observed, actuators = sizes[0]
        self.single_observation_space = Box(-100, 100, (self._observed,), np.float64)
        low, high = LOWEST_ACTION - action_offset, HIGHEST_ACTION - action_offset
        self.single_action_space = Box(low, high, (actuators,), np.float64)

    def _rows(self, width: int) -> np.ndarray:
        values = [worker.receive(worker.count * width) for worker in self._workers]
        return np.concatenate(values).reshape(self.num_envs, width)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        for worker in self._workers:
            worker.send(RESET)
        return self._rows(self._observed), {}

    def step(self, actions: np.ndarray) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        values = np.asarray(actions, np.float64) + self._offset
        for worker, share in zip(self._workers, self._shares, strict=True):
            worker.send(STEP + values[share].tobytes())
        rows = self._rows(3 + 2 * self._observed)
        last, observations = np.hsplit(rows[:, 3:], 2)
        return observations, rows[:, 0], rows[:, 1] > 0, rows[:, 2] > 0, {"final_obs": last}

    def close_extras(self, **_: Any) -> None:
        for worker in self._workers:
            worker.close()
