"""What all evolving bodies share: a palette, symmetry, bounds, and decoding to a valid body."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

import evogym_physics as ep
from evogym_search.bodies.growth import grow
from evogym_search.checks import check_flag, check_number
from evogym_search.genes import Genes, Values

VOXELS = {
    "rigid": ep.RIGID,
    "soft": ep.SOFT,
    "horizontal": ep.H_ACT,
    "vertical": ep.V_ACT,
    "contractile": ep.CONTRACTILE,
}


def _palette_codes(palette: Sequence[str]) -> list[int]:
    if not isinstance(palette, list | tuple) or any(str(name) not in VOXELS for name in palette):
        raise ep.InputError(f"body.palette is {palette!r}. List some of {', '.join(VOXELS)}.")
    codes = sorted({VOXELS[name] for name in palette})
    if not set(codes) & set(ep.constants.ACTUATOR_TYPES):
        raise ep.InputError(
            "body.palette has no actuator. Add horizontal, vertical or contractile."
        )
    return codes


class BodyEncoding:
    """Subclasses give `genes` and `scores`. Every genome then decodes to a valid body.

    Args:
        grid: (rows, columns).
        palette: the names of the voxels to build with.
        symmetric: whether the right half mirrors the left.
        min_voxels, max_voxels: bounds on the voxel count.

    Attributes:
        shape: (rows, columns) of the cells that the genes describe: the left half, if symmetric.
        codes: the voxel code of each score: EMPTY, then the palette.
    """

    def __init__(
        self,
        *,
        grid: tuple[int, int] = (5, 5),
        palette: Sequence[str] = ("rigid", "soft", "horizontal", "vertical"),
        symmetric: bool = False,
        min_voxels: int = 1,
        max_voxels: int | None = None,
    ) -> None:
        rows, columns = self.grid = grid
        self.codes = np.array([ep.EMPTY, *_palette_codes(palette)], np.int32)
        check_flag("body.symmetric", symmetric)
        self.symmetric = symmetric and columns > 1
        self.shape = rows, (columns + 1) // 2 if symmetric else columns
        check_number("body.min_voxels", min_voxels, 1, rows * columns, whole=True)
        if max_voxels is not None:
            # Symmetric bodies grow by two voxels at a time.
            check_number("body.max_voxels", max_voxels, min_voxels + self.symmetric, whole=True)
        self.min_voxels, self.max_voxels = min_voxels, max_voxels or rows * columns

    @property
    def axes(self) -> int:
        """Actions for each cell."""
        return 2 if ep.CONTRACTILE in self.codes else 1

    def genes(self) -> Genes:
        raise NotImplementedError

    def scores(self, genome: dict[str, Array]) -> Array:
        """(*shape, len(codes)) for one genome, in JAX. Each cell wants its highest."""
        raise NotImplementedError

    def from_choices(self, choices: np.ndarray) -> Values:
        """Genomes whose cells want these (N, *shape) indices into `codes`, where that can be."""
        raise ep.InputError(
            f"{type(self).__name__} cannot be set to a given body. Use body=direct or body=logits."
        )

    def encode(self, bodies: np.ndarray) -> Values:
        """Genomes for (N, H, W) bodies."""
        if bodies.shape[1:] != self.grid:
            raise ep.InputError(
                f"the bodies have shape {bodies.shape[1:]}, and body.grid is {list(self.grid)}."
                " Leave body.grid out, or pad them with empty cells."
            )
        if foreign := set(np.unique(bodies).tolist()) - set(self.codes.tolist()):
            raise ep.InputError(
                f"the bodies hold the voxel codes {sorted(foreign)}, which body.palette lacks."
                " Add those voxels to it."
            )
        return self.from_choices(np.searchsorted(self.codes, bodies[:, :, : self.shape[1]]))

    def decode(self, genome: dict[str, Array]) -> Array:
        """One valid (H, W) body, top row first. It can be traced."""
        scores = self.scores(genome)
        if scores.shape != (*self.shape, len(self.codes)):
            raise ep.InputError(
                f"{type(self).__name__}.scores gives shape {scores.shape}."
                f" Give {(*self.shape, len(self.codes))}: (*self.shape, len(self.codes))."
            )
        scores = jnp.nan_to_num(scores.astype(float), posinf=1e30, neginf=-1e30)
        solid, codes = scores[..., 1:], jnp.asarray(self.codes[1:])
        is_kept = grow(solid.max(axis=-1) - scores[..., 0], *self._growth_rules())
        cells = jnp.where(is_kept, codes[solid.argmax(axis=-1)], ep.EMPTY)

        # Without an actuator, the cell that is nearest to wanting one gets it.
        is_actuator = np.isin(self.codes[1:], list(ep.constants.ACTUATOR_TYPES))
        regret = solid.max(axis=-1, keepdims=True) - solid
        best = jnp.argmin(jnp.where(is_kept[..., None] & is_actuator, regret, jnp.inf))
        cells = cells.ravel().at[best // len(codes)].set(codes[best % len(codes)])
        cells = cells.reshape(self.shape)
        return jnp.hstack([cells, cells[:, : self.grid[1] - self.shape[1]][:, ::-1]])

    def _growth_rules(self) -> tuple[np.ndarray, np.ndarray, int, int]:
        voxels, may_start = np.ones(self.shape, np.int32), np.ones(self.shape, bool)
        if self.symmetric:
            voxels[:, : self.grid[1] // 2] = 2
            may_start[:, :-1] = False  # the halves must meet
        return voxels, may_start, self.min_voxels, self.max_voxels
