"""Moving a package or a beam. The helpers take (2, n) arrays from before and after a step."""

import random
from typing import Any

import numpy as np
from numpy import ndarray

from evogym_physics import get_task
from evogym_physics.host.views import HostView
from evogym_physics.tasks import observations, rewards
from evogym_physics.tasks.catalogue import CATCHER_SHIFTS

from .. import EvoSim, EvoWorld
from .._exports import exports
from ._stock import observing_as, reset_result, set_spaces, stock, world_of
from ._views import points_of, view_of
from .base import *
from .base import BenchmarkBase

_CARRYING = "get_obs", 3  # the helper, and the blocks that it gives


def _package_first(reward: Any, is_gated: bool = False) -> Any:
    def helper(
        self: Any,
        package_pos_init: ndarray,
        package_pos_final: ndarray,
        robot_pos_init: ndarray,
        robot_pos_final: ndarray,
    ) -> Any:
        arrays = robot_pos_init, robot_pos_final, package_pos_init, package_pos_final
        return _robot_first(reward, is_gated)(self, *arrays)

    return helper


def _robot_first(reward: Any, is_gated: bool = False) -> Any:
    """If `is_gated`, sinking below the environment's `thresh_height` is charged."""

    def helper(
        self: Any,
        robot_pos_init: ndarray,
        robot_pos_final: ndarray,
        package_pos_init: ndarray,
        package_pos_final: ndarray,
    ) -> Any:
        views = (
            view_of(robot_pos_init, package_pos_init),
            view_of(robot_pos_final, package_pos_final),
        )
        return reward(*views, below=self.thresh_height) if is_gated else reward(*views)

    return helper


def _on_a_beam(reward: Any) -> Any:
    def get_obs_topple(self: Any, robot_pos_final: ndarray, beam_pos_final: ndarray) -> Any:
        return observations.item_offset(view_of(robot_pos_final, beam_pos_final))

    def get_reward_topple(
        self: Any,
        robot_pos_init: ndarray,
        robot_pos_final: ndarray,
        beam_pos_init: ndarray,
        beam_pos_final: ndarray,
    ) -> Any:
        """The reward, and whether the episode ends."""
        after = view_of(robot_pos_final, beam_pos_final)
        earned = reward(view_of(robot_pos_init, beam_pos_init), after)
        return earned, rewards.item_leaves_left.holds(after)

    return get_obs_topple, get_reward_topple


@observing_as("Pusher-v0", *_CARRYING)
class PackageBase(BenchmarkBase):
    """A subclass has an object "package", and sets `thresh_height`."""

    def __init__(
        self,
        world: EvoWorld,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(world, render_mode, render_options)
        self.default_viewer.track_objects("robot", "package")

    def get_obs(
        self,
        robot_pos_final: ndarray,
        robot_vel_final: ndarray,
        package_pos_final: ndarray,
        package_vel_final: ndarray,
    ) -> ndarray:
        robot = points_of(robot_pos_final, robot_vel_final)
        view: Any = HostView(robot, points_of(package_pos_final, package_vel_final))
        blocks = observations.velocity, observations.item_offset, observations.item_velocity
        return np.concatenate([block(view) for block in blocks])

    get_reward = _package_first(rewards.push, is_gated=True)


@stock("Carrier-v0", "get_reward_carry", _CARRYING, thresh_height=0.3)
class CarrySmallRect(PackageBase):
    get_reward_carry = _package_first(rewards.carry, is_gated=True)


@stock("Carrier-v1", "get_reward_carry", _CARRYING, thresh_height=0.6)
class CarrySmallRectToTable(PackageBase):
    get_reward_carry = _package_first(rewards.carry_downstairs)


@stock("Pusher-v0", observation=_CARRYING, thresh_height=0.0)
class PushSmallRect(PackageBase): ...


@stock("Pusher-v1", observation=_CARRYING, thresh_height=0.0)
class PushSmallRectOnOppositeSide(PackageBase): ...


@stock("Thrower-v0", "get_reward_throw", _CARRYING, thresh_height=0.0)
class ThrowSmallRect(PackageBase):
    get_reward_throw = _robot_first(rewards.throw)


@stock("Lifter-v0", "get_reward_lift", _CARRYING)
class LiftSmallRect(PackageBase):
    get_reward_lift = _robot_first(rewards.lift)


@stock("BeamToppler-v0", "get_reward_topple", ("get_obs_topple", 1), thresh_height=0.0)
class ToppleBeam(PackageBase):
    get_obs_topple, get_reward_topple = _on_a_beam(rewards.topple)


@stock("BeamSlider-v0", "get_reward_topple", ("get_obs_topple", 1), thresh_height=0.0)
class SlideBeam(PackageBase):
    get_obs_topple, get_reward_topple = _on_a_beam(rewards.slide)


@stock("Catcher-v0", "get_reward_catch", ("get_obs_catch", 1))
class CatchSmallRect(PackageBase):
    def __init__(
        self,
        body: ndarray,
        connections: ndarray | None = None,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
    ) -> None:
        self.robot_body, self.robot_connections = body, connections
        self.render_mode, self.render_options = render_mode, render_options
        self.random_init()
        set_spaces(self, get_task("Catcher-v0"))

    def random_init(self) -> None:
        """Draws where the package and its pegs stand, and makes a new `world` and `sim`."""
        (rights, ups), task = CATCHER_SHIFTS, get_task("Catcher-v0")
        self.offsetx, self.offsety = random.choice(rights), random.choice(ups)
        scene = task.worlds[rights.index(self.offsetx) * len(ups) + self.offsety]
        self.world = world_of(scene, self.robot_body, task.spawn, self.robot_connections)
        self.thresh_height = 0.5
        if "_default_viewer" in vars(self):  # it stays, and so does its window
            self._sim = self._default_viewer._viewer._sim = EvoSim(self.world)
        else:
            super().__init__(self.world, self.render_mode, self.render_options)

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        self.random_init()
        return reset_result(self._stock_observation())

    def get_obs_catch(self, robot_pos_final: ndarray, package_pos_final: ndarray) -> Any:
        return observations.item_offset(view_of(robot_pos_final, package_pos_final))

    get_reward_catch = _robot_first(rewards.catch, is_gated=True)


__all__ = exports(globals())
