"""A seeded search over bodies, with a forked process for each, on star imports alone."""

import json
import multiprocessing

from evogym import *
from evogym.envs import *


def mutate(body):
    while True:
        child = body.copy()
        for row, column in np.ndindex(*body.shape):
            if draw(np.array([0.2, 0.8])) == 0:
                child[row, column] = draw(get_uniform(len(VOXEL_TYPES) - 1))
        if is_connected(child) and has_actuator(child) and np.count_nonzero(child) > 1:
            return child


def score(body, queue):
    env = gym.make("Pusher-v0", body=body, connections=get_full_connectivity(body))
    env.reset()
    phases = np.linspace(0, math.pi, env.action_space.shape[0])
    queue.put(sum(env.step(1.1 + 0.5 * np.sin(t + phases))[1] for t in range(6)))


if __name__ == "__main__":
    random.seed(4)
    population = [sample_robot((3, 4), np.array([1.0, 1, 1, 2, 2]))[0] for _ in range(3)]
    context, scores = multiprocessing.get_context("fork"), {}
    queue = context.SimpleQueue()
    score(population[0], queue)
    scores["parent"] = queue.get()
    for _ in range(2):
        for body in population:
            worker = context.Process(target=score, args=(body, queue))
            worker.start()
            worker.join()
            assert worker.exitcode == 0
            scores[hashable(body)] = queue.get()
        best = max(population, key=lambda body: scores[hashable(body)])
        population = [mutate(best), mutate(best)]
    print(json.dumps(scores))
