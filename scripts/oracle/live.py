"""Runs a champion's controller inside EvoGym: it senses EvoGym's state, step by step."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

import evogym_physics as ep
import evogym_search as es
from evogym_physics.tasks.scans import TerrainPoints
from evogym_physics.tasks.view import ObjectView
from evogym_search.run.rescoring import task_and_controller
from oracle.client import WORKER, Job, Result, check_worker, write_job
from oracle.interpreter import evogym_python


class _Reported(ObjectView):
    """An object as far as EvoGym reports it."""

    @property
    def touching(self) -> NoReturn:
        raise ep.InputError(
            "the controller or its task senses contact, which EvoGym does not report."
            " Replay the actions, without --live."
        )

    @touching.setter
    def touching(self, unknown: Any) -> None:
        pass


def _view(state: dict[str, Any], first: dict[str, Any], cells: Any, step: Any, memory: Any) -> Any:
    def object_view(name: str) -> ObjectView:
        (positions, velocities), count = state[name], len(state[name][0])
        is_point, order = jnp.ones(count, bool), jnp.arange(count)
        return _Reported(positions, velocities, first[name][0], is_point, order, ~is_point)

    terrain = TerrainPoints(None, state["terrain"][0])
    return ep.View(object_view("robot"), object_view("item"), terrain, step, memory, *cells)


class _Driver:
    """From each of EvoGym's states, in turn, to its next action."""

    def __init__(self, champion: es.Champion, trust_code: bool) -> None:
        self._task, self._controller = task_and_controller(champion, trust_code)
        self._body = champion.body
        self._corners = ep.corner_points(champion.body, champion.connections)
        self._params = jax.tree.map(jnp.asarray, champion.params)
        self._respond = jax.jit(self._response)

    def start(self, state: dict[str, Any], goals: list[int] | None) -> None:
        memory = self._task.draw(jax.random.key(0))[1]
        if goals is not None:
            x = jnp.zeros_like(memory.x).at[: len(goals)].set(ep.constants.CELL_SIZE * np.r_[goals])
            memory = memory._replace(x=x, total=jnp.int32(len(goals)))
        self._first, self._carried = state, (self._controller.start(self._params), memory)

    def _response(self, state: Any, first: Any, carried: Any, step: Any) -> tuple[Any, Any, Any]:
        inner, memory = carried
        view = _view(state, first, (jnp.asarray(self._body), self._corners), step, memory)
        if self._task.memory is not None:
            updated = self._task.memory.update(view)
            memory = jax.tree.map(lambda new, old: jnp.where(step > 0, new, old), updated, memory)
        return memory, *self._controller.act(
            self._params, inner, replace(view, memory=memory), step
        )

    def action(self, state: dict[str, Any], step: int) -> np.ndarray:
        memory, inner, cells = self._respond(state, self._first, self._carried, np.int32(step))
        if step % self._controller.repeat == 0:
            self._action = ep.from_cell_actions(self._body, np.asarray(cells)[None])[0]
        else:
            inner = self._carried[0]
        self._carried = inner, memory
        return self._action


def _states(lines: Iterable[str], others: list[str]) -> Iterator[dict[str, Any]]:
    for line in lines:
        if line.startswith("{"):
            yield json.loads(line)
        else:
            others.append(line)


def _episode(driver: _Driver, job: Job, steps: int) -> Result:
    with tempfile.TemporaryDirectory(prefix="evogym-") as folder:
        write_job(job, Path(folder, "job-0.npz"))
        command = [evogym_python(), "-I", str(WORKER), folder, "1"]
        said: list[str] = []
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, text=True) as worker:
            assert worker.stdin is not None
            assert worker.stdout is not None
            for step, message in zip(range(steps), _states(worker.stdout, said), strict=False):
                goals = message.pop("goals")
                state = {name: np.reshape(rows, (2, -1, 2)) for name, rows in message.items()}
                if step == 0:
                    driver.start(state, goals)
                print(
                    json.dumps(driver.action(state, step).tolist()), file=worker.stdin, flush=True
                )
            said.append(worker.communicate()[0])
        check_worker(worker.returncode, "".join(said))
        with np.load(Path(folder, "result-0.npz")) as result:
            return dict(result)


def run_live(champion: es.Champion, jobs: list[Job], trust_code: bool = False) -> list[Result]:
    """One episode in each job's scene, with results as from playing actions.

    Where EvoGym has no task to end it, an episode lasts as long as the champion's did.
    """
    item, pieces = champion.item or None, champion.world.in_pieces().objects
    if item and len(pieces[item].neighbors) < len(champion.world.objects[item].neighbors):
        raise ep.InputError(f"the item {item} is in pieces. Replay the actions, without --live.")
    with ep.use_precision("float64"):
        driver = _Driver(champion, trust_code)
        return [
            _episode(
                driver,
                replace(job, actions=None, item=item),
                champion.max_steps if job.task else champion.steps,
            )
            for job in jobs
        ]
