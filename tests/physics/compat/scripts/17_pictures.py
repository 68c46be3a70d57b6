"""Where the camera looks, judged by where a blue robot lands in the picture."""

import json

import evogym.envs
import gymnasium as gym
import numpy as np
from evogym import EvoSim, EvoViewer, EvoWorld

BODY = np.full((4, 4), 4)


def is_blue(image):
    return (image[..., 2] > 180) & (image[..., 0] < 130)


def blue_box(image):
    """In tenths of the picture."""
    rows, columns = np.nonzero(is_blue(image))
    box = np.array([columns.min(), rows.min(), columns.max(), rows.max()])
    return [*image.shape, image.dtype.name, *np.rint(10 * box / (image.shape[1::-1] * 2)).tolist()]


world = EvoWorld()
world.add_from_array("floor", np.full((1, 12), 5), 0, 0)
world.add_from_array("robot", BODY, 2, 1)
sim = EvoSim(world)
viewer = EvoViewer(sim, pos=(6, 4), view_size=(20, 10), resolution=(200, 100))
result = {"still": blue_box(viewer.render("img"))}
viewer.set_pos((4, 1))
viewer.set_view_size((10, 20))
result["stretched"] = blue_box(viewer.render("rgb_array", hide_grid=True, hide_edges=True))
bare = viewer.render("img", hide_background=True, hide_grid=True, hide_voxels=True)
result["bare"] = [bare[0, 0].tolist(), int(is_blue(bare).sum())]

tracker = EvoViewer(sim, resolution=(300, 100))
tracker.track_objects("robot", "floor")
tracker.set_tracking_settings(padding=(1, 2), scale=(0.5, 0.1))
tracker.render("img")
result["tracked"] = [*tracker.pos, *tracker.view_size]

env = gym.make("Carrier-v0", body=BODY, render_mode="rgb_array", render_options={"hide_grid": True})
env.reset()
result["task"] = [*env.render().shape, *env.unwrapped.default_viewer.pos]
result["no_mode"] = evogym.envs.WalkingFlat(BODY).render()
print(json.dumps(result))
