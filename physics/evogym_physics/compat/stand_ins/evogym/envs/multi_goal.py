"""Goals to reach one after another. `args` maps the names that goals require to values."""

import random
from typing import Any

import numpy as np

from evogym_physics.constants import CELL_SIZE
from evogym_physics.tasks import goals as goal_list

from .._exports import exports
from ._stock import reset_result, step_result, stock
from ._views import ROBOT, view_of
from .base import *
from .base import BenchmarkBase

_BEFORE, _AFTER = "robot_com_pos_initial", "robot_com_pos_final"  # each all its points, (2, n)


class Goal:
    """A subclass has `evaluate(args)`, for a reward and whether it is reached, and `get_obs`."""

    def __init__(self, name: str, requirements: list[str] | None = None) -> None:
        self.name, self.requirements = name, requirements or []

    def evaluate_reward(self, args: dict[str, Any]) -> Any:
        raise NotImplementedError("give the goal a method evaluate(args), as WalkToX has")


class WalkToX(Goal):
    def __init__(self, x_goal: float) -> None:
        """`x_goal` is in voxels."""
        super().__init__(f"Walk to x = {x_goal}", [_BEFORE, _AFTER])
        self.x_goal = x_goal

    def evaluate(self, args: dict[str, Any]) -> tuple[Any, bool]:
        goal, after = self.x_goal * CELL_SIZE, view_of(args[_AFTER])
        is_reached = abs(goal - after.robot.x) < goal_list.REACHED_WITHIN
        return goal_list.approach(goal, view_of(args[_BEFORE]), after), is_reached

    def get_obs(self, args: dict[str, Any]) -> np.ndarray:
        goal = self.x_goal * CELL_SIZE
        return np.array([goal, goal - view_of(args[_AFTER]).robot.x])


class GoalBase(BenchmarkBase):
    def init_reward_goals(self, goals: list[Any]) -> None:
        self.goals, self.current_goal = goals, 0
        self.requirements: dict[str, list[str]] = {}
        for goal in goals:
            for requirement in goal.requirements:
                self.requirements.setdefault(requirement, []).append(goal.name)

    def get_reward(self, args: dict[str, Any]) -> tuple[Any, bool]:
        """Passes the goals that are reached. Gives the last one's reward, and if none remains."""
        reward = 0
        while self.current_goal < len(self.goals):
            reward, is_reached = self.goals[self.current_goal].evaluate(args)
            if not is_reached:
                return reward, False
            self.current_goal += 1
        return reward, True

    def get_obs(self, args: dict[str, Any]) -> np.ndarray:
        return np.append(self.current_goal, self.goals[self.current_goal].get_obs(args))


@stock("BidirectionalWalker-v0")
class BiWalk(GoalBase):
    def __init__(
        self,
        body: np.ndarray,
        connections: np.ndarray | None = None,
        render_mode: str | None = None,
        render_options: dict[str, Any] | None = None,
    ) -> None:
        self._stock_init(body, connections, render_mode, render_options)
        self.__draw_goals()

    def set_random_goals(self, lower_bound: int, upper_bound: int, goal_dist: float) -> None:
        """Draws goals until the path through them is `goal_dist` long. All are in voxels."""
        cells, path = [goal_list.START_CELL], 0
        while path < goal_dist:
            cells.append(random.randrange(lower_bound, upper_bound))
            path += abs(cells[-1] - cells[-2])
        self.init_reward_goals([WalkToX(cell) for cell in cells[1:]])

    def __draw_goals(self) -> None:
        self.set_random_goals(goal_list.FIRST_CELL, goal_list.LAST_CELL + 1, goal_list.PATH_CELLS)

    def __points(self) -> np.ndarray:
        return self.object_pos_at_time(self.get_time(), ROBOT)

    def step(self, action: np.ndarray) -> Any:
        args = {_BEFORE: self.__points()}
        is_unstable = super().step({ROBOT: action})
        args[_AFTER] = self.__points()
        observation = np.append(self._stock_observation(), super().get_obs(args))
        reward, has_ended = super().get_reward(args)
        reward += goal_list.all_reached.amount * has_ended
        return step_result(observation, reward, has_ended, is_unstable)

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed, options)
        self.__draw_goals()
        args = dict.fromkeys([_BEFORE, _AFTER], self.__points())
        return reset_result(np.append(self._stock_observation(), super().get_obs(args)))


__all__ = exports(globals())
