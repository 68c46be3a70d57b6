"""The direct encoding: the genome is the voxel grid, and every genome is a valid body."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.checks import check_number

VOXELS = {
    "rigid": ep.RIGID,
    "soft": ep.SOFT,
    "horizontal": ep.H_ACT,
    "vertical": ep.V_ACT,
    "contractile": ep.CONTRACTILE,
}

# A mutation takes the first of this many draws that is valid and differs from the parent.
_DRAWS = 8


class DirectBody:
    """
    Args:
        grid: (rows, columns).
        robot: a body to start from instead of random ones.
        palette: the names of the voxels to build with.
        empty_share: the odds that a drawn cell is empty.
        mutation_rate: the odds that a mutation draws a cell again.
    """

    evolves = True

    def __init__(
        self,
        *,
        grid: tuple[int, int],
        robot: np.ndarray | None = None,
        palette: Sequence[str] = ("rigid", "soft", "horizontal", "vertical"),
        empty_share: float = 0.25,
        mutation_rate: float = 0.08,
    ) -> None:
        check_number("body.empty_share", empty_share, 0, 0.9)
        check_number("body.mutation_rate", mutation_rate, 0, 1)
        if not isinstance(palette, list | tuple) or any(
            str(name) not in VOXELS for name in palette
        ):
            raise ep.InputError(f"body.palette is {palette!r}. List some of {', '.join(VOXELS)}.")
        codes = sorted({VOXELS[name] for name in palette})
        self._actuators = np.array([c for c in codes if c in ep.constants.ACTUATOR_TYPES], np.int32)
        if len(self._actuators) == 0:
            raise ep.InputError(
                "body.palette has no actuator. Add horizontal, vertical or contractile."
            )
        self.grid = grid
        self.axes = (
            2 if ep.CONTRACTILE in [*codes, *np.ravel([] if robot is None else robot)] else 1
        )
        self._robot = robot
        self._codes = np.array([ep.EMPTY, *codes], np.int32)
        self._odds = np.array([empty_share] + [(1 - empty_share) / len(codes)] * len(codes))
        self._mutation_rate = mutation_rate

    def sample(self, key: Array) -> Array:
        first_key, second_key = jax.random.split(key)
        if self._robot is None:
            return self._repair(first_key, self._draw_cells(second_key))
        robot = jnp.asarray(self._robot, jnp.int32)
        return jnp.where(jax.random.bernoulli(first_key), robot, self.mutate(second_key, robot))

    def mutate(self, key: Array, genome: Array) -> Array:
        cells_key, where_key, repair_key = jax.random.split(key, 3)
        is_redrawn = jax.random.bernoulli(where_key, self._mutation_rate, (_DRAWS, *self.grid))
        draws = jnp.where(is_redrawn, self._draw_cells(cells_key, _DRAWS), genome)
        is_usable = jax.vmap(ep.jax_is_valid_body)(draws) & jnp.any(draws != genome, axis=(1, 2))
        # Repair leaves a valid draw alone. On large grids it is the usual way out.
        return self._repair(repair_key, draws[jnp.argmax(is_usable)])

    def decode(self, genome: Array) -> Array:
        return genome

    def _draw_cells(self, key: Array, *count: int) -> Array:
        return jax.random.choice(key, self._codes, (*count, *self.grid), p=self._odds)

    def _repair(self, key: Array, cells: Array) -> Array:
        """Keeps the largest piece, and makes one of its cells an actuator if none is."""
        labels = ep.jax_label_pieces(cells).ravel()
        sizes = jnp.bincount(labels, length=cells.size + 1).at[0].set(0)
        is_kept = labels == jnp.argmax(sizes)  # of an empty grid, every cell
        body = jnp.where(is_kept, cells.ravel(), ep.EMPTY)
        place_key, type_key = jax.random.split(key)
        place = jnp.argmax(is_kept + jax.random.uniform(place_key, is_kept.shape) / 2)
        has_actuator = jnp.isin(body, np.array(list(ep.constants.ACTUATOR_TYPES))).any()
        actuator = jax.random.choice(type_key, self._actuators)
        return body.at[place].set(jnp.where(has_actuator, body[place], actuator)).reshape(self.grid)
