"""Controllers whose weights are learned and not evolved. player.py has their formulas."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_choice, check_flag, check_number
from evogym_search.controllers import player, senses
from evogym_search.controllers.base import Params
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.genes import Genes, Values

CLOCK_SENSES = 3
# Those that a network's weights are made for.
NETWORK_SETTINGS = (
    *("repeat", "hidden", "activation", "observation", "normalise"),
    *("gait", "gain", "clock", "action_offset", "action_scale"),
)
_MOST_LAYERS, _WIDEST_LAYER = 8, 4096


class Seen(NamedTuple):
    """All that a policy reads. EvoGym's observation gives it too, so policies run there."""

    blocks: Array  # the task's observation, less the robot's shape
    points: Array  # (2, most points): the shape, with zeros after the last point
    corners: Array  # (H, W, 4, 2): the same points, by cell
    body: Array
    angles: np.ndarray  # which of `blocks` are angles
    scales: np.ndarray  # for the others
    max_steps: int


class BlockLayout(NamedTuple):
    """Tuples, since JAX remembers the precision in which it first met an array."""

    angles: tuple[int, ...]
    scales: tuple[float, ...]
    shape_at: int | None  # how many numbers come before the robot's shape, if the task shows it


@lru_cache(maxsize=64)
def block_layout(task: ep.Task) -> BlockLayout:
    scales, shape_at = list[float](), None
    for block in task.observation:
        if block is ep.observations.shape:
            shape_at = len(scales)
        else:
            size = jax.eval_shape(lambda b=block: jnp.asarray(b(ep.blank_view(task)))).size
            scales += [0.0 if block in senses.ANGLES else senses.scale_of(block)] * size
    angles = tuple(place for place, scale in enumerate(scales) if scale == 0)
    return BlockLayout(angles, tuple(scales), shape_at)


@dataclass(frozen=True, kw_only=True)
class LearnedPolicy(Oscillator):
    """action = action_offset + action_scale · (gait + network)

    The gait and the clock's frequency are genes. A learner adds the network to the parameters.
    """

    per_voxel: ClassVar[bool]

    task: str | ep.Task  # whose observation it reads
    repeat: int = 4
    hidden: tuple[int, ...] = (64, 64)
    activation: str = "tanh"
    observation: str = "voxels"
    normalise: bool = True  # the inputs, by their running mean and variance
    gait: bool = True
    clock: bool = True
    action_offset: float = 1.1
    action_scale: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.hidden, list | tuple) or not 0 < len(self.hidden) <= _MOST_LAYERS:
            raise ep.InputError(
                f"controller.hidden is {self.hidden!r}. List the widths of 1 to {_MOST_LAYERS}"
                " layers, such as [64,64]."
            )
        for width in self.hidden:
            check_number("an entry of controller.hidden", width, 1, _WIDEST_LAYER, whole=True)
        object.__setattr__(self, "hidden", tuple(self.hidden))
        check_choice("controller.activation", self.activation, ("tanh", "relu"))
        check_choice("controller.observation", self.observation, ("voxels", "evogym"))
        for name in "normalise", "gait", "clock":
            check_flag(f"controller.{name}", getattr(self, name))
        check_number("controller.action_offset", self.action_offset, -10, 10)
        check_number("controller.action_scale", self.action_scale, 1e-6, 10)

    def genes(self, shape: tuple[int, ...]) -> Genes:
        genes = super().genes(shape)
        return genes if self.gait else {"frequency": genes["frequency"]}

    def blank(self, shape: tuple[int, ...]) -> Values:
        """What a learner fills in, for one robot with actions of that shape."""
        grid, axes, layout = shape[:2], (*shape, 1)[2], block_layout(ep.get_task(self.task))
        of_a_cell = player.senses_of_a_cell(self, axes)
        whole = len(layout.scales) + CLOCK_SENSES * self.clock
        is_raw = self.observation == "evogym"
        whole += 2 * (senses.count_points(grid) if is_raw else len(layout.angles))
        inputs = grid[0] * grid[1] * of_a_cell + whole
        outputs = (axes,) if self.per_voxel else (*grid, axes)
        first = 5 * of_a_cell + 2 + whole if self.per_voxel else inputs
        widths = {
            "actor": (first, *self.hidden, int(np.prod(outputs))),
            "critic": (inputs, *self.hidden, 1),
        }
        shapes: dict[str, tuple[int, ...]] = {"log_std": outputs}
        for network, sizes in widths.items():
            for index, layer in enumerate(pairwise(sizes)):
                shapes[f"{network}_weights_{index}"] = layer
                shapes[f"{network}_biases_{index}"] = layer[1:]
        values = {name: np.zeros(size, np.float32) for name, size in shapes.items()}
        for name, size in ("input", (inputs,)), ("return", ()):
            values[f"{name}_mean"] = np.zeros(size, np.float32)
            values[f"{name}_variance"] = np.ones(size, np.float32)
            values[f"{name}_count"] = np.full((), 1e-4, np.float32)
        return values | {
            "trained_body": np.zeros(grid, np.int8),  # empty until it has weights
            "trained_steps": np.zeros((), np.int64),  # its ancestors' too
            "training_return": np.full((), np.nan, np.float32),  # of its latest episodes
        }

    def used_inputs(self, body: np.ndarray, connections: np.ndarray | None) -> np.ndarray:
        """Of EvoGym's observation, padded: which numbers this body has."""
        points = np.arange(senses.count_points(body.shape))
        is_point = points <= ep.corner_points(body, connections).max()
        blocks = np.ones(len(block_layout(ep.get_task(self.task)).scales), bool)
        return np.concatenate([blocks, is_point, is_point, [True] * CLOCK_SENSES * self.clock]) > 0

    def seen(self, view: ep.View) -> Seen:
        task, robot = ep.get_task(self.task), view.robot
        blocks = [
            jnp.ravel(jnp.asarray(block(view), float))
            for block in task.observation
            if block is not ep.observations.shape
        ]
        return Seen(
            jnp.concatenate([jnp.zeros(0), *blocks]),
            senses.padded_offsets(view),
            robot.positions[view.corners] - robot.centre,
            view.body,
            np.array(block_layout(task).angles, np.int32),
            np.array(block_layout(task).scales),
            task.max_steps,
        )

    def start(self, params: Params) -> Any:
        return jnp.zeros((*params["trained_body"].shape, 2)) if "log_std" in params else None

    def act(self, params: Params, state: Any, view: ep.View, step: Array) -> tuple[Any, Array]:
        actions, before = player.decide(jnp, self, params, self.seen(view), state, step)
        return before, actions[..., 0] if actions.shape[2] == 1 else actions


@dataclass(frozen=True, kw_only=True)
class BodyPolicy(LearnedPolicy):
    """One network for one body, from all that it senses to every action."""

    per_voxel: ClassVar[bool] = False

    def check_bodies(self, params: Values, bodies: np.ndarray) -> None:
        """Refuses networks that were trained for other (N, H, W) bodies. An empty one has none."""
        trained = np.asarray(params.get("trained_body", bodies))
        if trained.shape != bodies.shape or np.any((trained != bodies)[bodies.any(axis=(1, 2))]):
            raise ep.InputError(
                "a BodyPolicy is for one body, and one of these is for another than the given one."
                " Give its own body, or train controller=voxel_policy, which fits any."
            )


@dataclass(frozen=True, kw_only=True)
class VoxelPolicy(LearnedPolicy):
    """One network that every voxel runs, so that another body can take it over.

    A voxel senses itself and its four neighbours, its place in the grid, and the task's blocks.
    """

    per_voxel: ClassVar[bool] = True

    hidden: tuple[int, ...] = (32, 32)
    normalise: bool = False
