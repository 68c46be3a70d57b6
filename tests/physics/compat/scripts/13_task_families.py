"""New tasks on the base classes of the stock families, and all that lies in DATA_PATH."""

import json
from pathlib import Path

import numpy as np
from evogym import EvoWorld, WorldObject
from evogym.envs import BenchmarkBase, ClimbBase, PackageBase, ShapeBase, StairsBase

BODY = np.array([[4, 3, 4], [3, 1, 3]])
DATA = Path(BenchmarkBase.DATA_PATH)


def scene(name, x, y):
    world = EvoWorld.from_json(str(DATA / name))
    world.add_from_array("robot", BODY, x, y)
    return world


class Shove(PackageBase):
    def __init__(self):
        world = scene("Walker-v0.json", 1, 1)
        box = WorldObject.from_json(str(DATA / "package.json"))
        box.rename("package")
        box.set_pos(4, 2)
        world.add_object(box)
        super().__init__(world=world)
        self.thresh_height = 0.4

    def pay(self, then, now):
        box, robot = (
            [self.object_pos_at_time(time, name) for time in (then, now)]
            for name in ("package", "robot")
        )
        return self.get_reward(*box, *robot)


class Stumble(StairsBase):
    def __init__(self):
        super().__init__(scene("Hurdler-v0.json", 8, 1))
        self.sight_dist = 4

    def pay(self, then, now):
        return self.get_reward(*(self.object_pos_at_time(t, "robot") for t in (then, now)))


class Squeeze(ClimbBase):
    def __init__(self):
        super().__init__(scene("Climber-v1.json", 1, 1))

    def pay(self, then, now):
        return self.get_ceil_obs("robot", ["pipe"], 3, 7).sum()


class Puff(ShapeBase):
    def __init__(self):
        super().__init__(scene("ShapeChange.json", 5, 1))

    def pay(self, then, now):
        return self.convex_poly_area(self.jarvis_march(self.object_pos_at_time(now, "robot").T))


result = {}
for task in Shove, Stumble, Squeeze, Puff:
    env = task()
    result[task.__name__] = env.reset()[0].tolist()
    for time in range(5):
        env.step({"robot": 1.1 + 0.5 * np.sin(time + np.arange(5))})
        result[task.__name__].append(env.pay(time, time + 1))
for path in sorted(DATA.glob("*.json")):
    world = EvoWorld.from_json(str(path))
    weights = np.arange(world.grid.size).reshape(world.grid.shape)
    result[path.name] = [sorted(world.objects), int((world.grid * weights).sum())]
print(json.dumps(result))
