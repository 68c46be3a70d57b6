import numpy as np
import pytest

import evogym_physics as ep


@pytest.fixture
def scene():
    """Makes the positions and RenderInfo of a robot at cell (10, 1) on a long floor."""

    def make(body=((1, 2), (3, 4)), box=False):
        world = ep.EvoWorld()
        world.add_from_array("ground", np.full((1, 200), ep.FIXED), 0, 0)
        world.add_from_array("robot", np.array(body), 10, 1)
        if box:
            world.add_from_array("box", np.full((2, 2), ep.SOFT), 15, 1)
        return ep.drawable_world(ep.compile_world_template(world))

    return make
