"""A program for test_processes.py. It needs a process in which JAX has not started."""

import json
import multiprocessing
import os
from functools import partial

import jax
import numpy as np

import evogym_physics as ep
from evogym_physics import gym
from evogym_physics.forking import jax_has_started

BODY = np.pad([[3, 0], [4, 3]], ((3, 0), (0, 3)))
make = partial(gym.make, "Walker-v0", body=BODY)


def first_reward():
    env = make()
    env.reset()
    return env.step(np.full(3, 1.5))[1]


def in_a_fork(function):
    """What the function returns there, or its InputError."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        try:
            sender.send(function())
        except ep.InputError as error:
            sender.send(str(error))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    sender.close()
    outcome = receiver.recv() if receiver.poll(120) else "it hung"
    child.kill()
    return outcome


if __name__ == "__main__":
    ep.limit_threads(1)
    found = {"here": first_reward(), "started JAX": jax_has_started()}
    found["early fork"] = in_a_fork(lambda: len(ep.make("Walker-v0", BODY).reset()[0]))
    jax.devices()
    ep.limit_threads(1)  # what holds already may be asked for again
    found["limit"] = os.environ["EVOGYM_THREADS"]
    found["late fork"] = in_a_fork(first_reward)
    needing_jax = partial(make, precision="float32"), partial(ep.make, "Walker-v0", BODY)
    found["refused"] = [in_a_fork(function) for function in needing_jax]
    workers = gym.make_vec("Walker-v0", 1, vectorization_mode="async", body=BODY)
    workers.reset()
    found["spawned"] = workers.step(np.full((1, 3), 1.5))[1].item()
    workers.close()
    print(json.dumps(found))
