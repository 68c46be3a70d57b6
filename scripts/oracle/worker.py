"""EvoGym's side of the exchange: `python worker.py FOLDER COUNT`, or `python worker.py --serve`.

It runs under Python 3.10 and imports nothing of ours. Lengths come back in world units.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import evogym
import gymnasium
import numpy as np
from evogym.envs.multi_goal import WalkToX

CELL_SIZE = 0.1
FIXED = 5
ROBOT = "robot"
ITEMS = ("package", "beam")

Job = SimpleNamespace  # the fields of client.Job
Result = dict[str, Any]


@contextmanager
def _building(job: Job) -> Iterator[None]:
    """While EvoGym builds a scene, puts objects where the job wants them."""
    places = dict(job.places, **({ROBOT: job.spawn} if job.spawn else {}))
    add_object = evogym.EvoWorld.add_object

    def add_in_place(world: Any, obj: Any) -> None:
        if obj.name in places:
            obj.set_pos(*places[obj.name])
        if job.task is None:
            # EvoGym refuses bounding boxes that overlap, which our worlds may have. Only that
            # check reads this grid.
            world.grid[...] = 0
        add_object(world, obj)

    # EvoGym reads the links of a one-cell object, such as one of Traverser-v0's blocks, from
    # uninitialised memory, and now and then crashes on them.
    with (
        mock.patch.object(evogym.EvoWorld, "add_object", add_in_place),
        mock.patch.object(np, "empty", np.zeros),
    ):
        yield


class _BareWorld:
    """A world and a robot without a task, with the methods that `play` calls."""

    def __init__(self, job: Job) -> None:
        document = json.loads(job.world)
        document["objects"] = {f"_{name}": obj for name, obj in document["objects"].items()}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "world.json")
            path.write_text(json.dumps(document))
            self.world = evogym.EvoWorld.from_json(str(path))
        self.world.add_from_array(ROBOT, job.body, *job.spawn, connections=job.connections)
        self.sim = evogym.EvoSim(self.world)

    def reset(self) -> tuple[np.ndarray, dict]:
        return np.zeros(0), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool]:
        self.sim.set_action(ROBOT, np.clip(action, 0.6, 1.6))
        return np.zeros(0), np.nan, self.sim.step()


def _start(job: Job) -> tuple[Any, np.ndarray]:
    """The environment, without gymnasium's wrappers, and its first observation."""
    with _building(job):
        env: Any
        if job.task is None:
            env = _BareWorld(job)
        else:
            env = gymnasium.make(job.task, body=job.body, connections=job.connections).unwrapped
        if job.goals is not None:
            env.set_random_goals = lambda *_: env.init_reward_goals(list(map(WalkToX, job.goals)))
        random.seed(job.seed)
        observation = env.reset()[0]
    if job.shift:
        env.sim.translate_object(*job.shift, ROBOT)
    return env, observation


def _points(env: Any, name: str) -> np.ndarray:
    return env.sim.object_pos_at_time(env.sim.get_time(), name).T * CELL_SIZE


def _scene(env: Any) -> dict[str, Any]:
    """Where every object was put, and the goals if there are any."""
    places = {name: (obj.pos.x, obj.pos.y) for name, obj in env.world.objects.items()}
    goals = [goal.x_goal for goal in env.goals] if hasattr(env, "goals") else None
    return {"spawn": places.pop(ROBOT), "places": places, "goals": goals}


def _asked_actions(env: Any, job: Job) -> Iterator[np.ndarray]:
    """For live.py: prints each state as a line of JSON, and reads a line with the action."""

    def motion(names: list[str]) -> list[list[float]]:
        now, readers = env.sim.get_time(), (env.sim.object_pos_at_time, env.sim.object_vel_at_time)
        return [[x * CELL_SIZE for n in names for x in read(now, n).T.flat] for read in readers]

    others = [name for name in env.world.objects if name != ROBOT]
    items = ITEMS if job.task else [f"_{job.item}"] * bool(job.item)
    groups = {"robot": [ROBOT], "item": [n for n in others if n in items], "terrain": others}
    while True:
        state = {group: motion(names) for group, names in groups.items()}
        print(json.dumps(state | {"goals": _scene(env)["goals"]}), flush=True)
        if not (line := sys.stdin.readline()):
            return
        yield np.array(json.loads(line))


def play(job: Job) -> Result:
    """Plays the actions until they run out or the episode terminates.

    `positions` has the robot's points, then those of the other moving objects by name.
    """
    env, observation = _start(job)
    names = [ROBOT] + [
        name
        for name, obj in sorted(env.world.objects.items())
        if name != ROBOT and not np.isin(obj.grid, (0, FIXED)).all()
    ]
    observations, rewards = [observation], []
    positions = [np.concatenate([_points(env, name) for name in names])]
    terminated = False
    for action in _asked_actions(env, job) if job.actions is None else job.actions:
        observation, reward, terminated, *_ = env.step(action)
        observations.append(observation)
        rewards.append(reward)
        positions.append(np.concatenate([_points(env, name) for name in names]))
        if terminated:
            break
    return {
        "observations": observations,
        "rewards": rewards,
        "positions": positions,
        "terminated": terminated,
        "unstable": env.sim.get_time() < len(rewards),  # such a step leaves the clock alone
        "final_centre": _points(env, ROBOT).mean(axis=0),
        "scene": json.dumps(_scene(env)),
        "time_limit": gymnasium.spec(job.task).max_episode_steps if job.task else 0,
        "version": version("evogym"),
    }


def read(job: Job) -> Result:
    """Plays the actions, then makes each of the calls, such as ["sim.pos_at_time", 3]."""
    env, _ = _start(job)
    for action in job.actions:
        env.step(action)
    values = [attrgetter(method)(env)(*arguments) for method, *arguments in job.calls]
    return {"scene": json.dumps(_scene(env))} | {str(n): value for n, value in enumerate(values)}


class _PosedSim:
    """Stands in for the simulator: each step puts the robot and the item into the next pose."""

    def __init__(self, sim: Any, poses: np.ndarray) -> None:
        self._sim, self._poses, self._time = sim, poses, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sim, name)

    def step(self) -> bool:
        self._time += 1
        return False

    def get_time(self) -> int:
        return self._time

    def object_vel_at_time(self, _: int, name: str) -> np.ndarray:
        return self._sim.object_vel_at_time(0, name)

    def object_orientation_at_time(self, step: int, name: str) -> float:
        angle = self._poses[step, 2] if name == ROBOT else 0.0
        return angle if angle < np.pi else angle + (6.2831852 - 2 * np.pi)  # EvoGym's full turn

    def object_pos_at_time(self, step: int, name: str) -> np.ndarray:
        points = self._sim.object_pos_at_time(0, name)
        offsets = points - points.mean(axis=1, keepdims=True)
        x, y, angle, item_x, item_y = self._poses[step]
        if name == ROBOT:
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            return turn @ offsets + np.array([[x], [y]]) / CELL_SIZE
        return offsets + np.array([[item_x], [item_y]]) / CELL_SIZE if name in ITEMS else points


def pose(job: Job) -> Result:
    """What the task makes of each move from one pose to the next, with no physics."""
    env, _ = _start(job)
    env._sim = _PosedSim(env.sim, job.poses)
    outcomes = []
    for _ in job.poses[1:]:
        _, reward, terminated, *_ = env.step(np.ones(env.action_space.shape))
        outcomes.append((reward, terminated))
        if terminated and job.goals is not None:  # there is no stepping past the last goal
            break
    rewards, terminations = zip(*outcomes, strict=True)
    return {"rewards": rewards, "terminated": terminations}


def draw(job: Job) -> Result:
    """The scenes of `repeats` resets."""
    env, _ = _start(job)
    scenes = []
    for _ in range(job.repeats):
        env.reset()
        scenes.append(_scene(env))
    return {"scenes": json.dumps(scenes)}


def time_steps(job: Job) -> Result:
    """The steps and the seconds of each of `repeats` episodes, building and resetting apart."""
    env, _ = _start(job)
    steps, seconds = np.zeros(job.repeats, int), np.zeros(job.repeats)
    for repeat in range(job.repeats):
        random.seed(job.seed)
        env.reset()
        began = time.perf_counter()
        for action in job.actions:
            steps[repeat] += 1
            if env.step(action)[2]:
                break
        seconds[repeat] = time.perf_counter() - began
    return {"steps": steps, "seconds": seconds}


def serve() -> None:
    """Steps `repeats` environments for vector.py: a line of JSON, then orders and raw float64."""
    orders, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # EvoGym prints its version there

    def answer(*rows: Any) -> None:
        answers.write(np.array(rows, np.float64).tobytes())
        answers.flush()

    def step(env: Any, action: np.ndarray) -> np.ndarray:
        last, reward, terminated, truncated, _ = env.step(action)
        following = env.reset()[0] if terminated or truncated else last
        return np.concatenate([[reward, terminated, truncated], last, following])

    job = Job(**json.loads(orders.readline()), places={}, spawn=None)
    robot: dict[str, Any] = {
        "body": np.array(job.body),
        "connections": job.connections and np.array(job.connections),
    }
    with _building(job):
        envs = [
            gymnasium.make(job.task, disable_env_checker=True, **robot) for _ in range(job.repeats)
        ]
    actuators = len(envs[0].action_space.sample())
    answer(len(envs[0].reset()[0]), actuators)
    while order := orders.read(1):
        if order == b"R":
            answer(*(env.reset()[0] for env in envs))
        else:
            actions = np.frombuffer(orders.read(8 * len(envs) * actuators)).reshape(len(envs), -1)
            answer(*map(step, envs, actions))


def main(folder: Path, count: int) -> None:
    kinds = {"play": play, "read": read, "pose": pose, "draw": draw, "time": time_steps}
    for index in range(count):
        with np.load(folder / f"job-{index}.npz") as archive:
            arrays = dict(archive)
        job = Job(**json.loads(str(arrays.pop("others"))), **arrays)
        np.savez(folder / f"result-{index}.npz", **kinds[job.kind](job))


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve()
    else:
        main(Path(sys.argv[1]), int(sys.argv[2]))
