"""A compositional pattern-producing network (Stanley 2007) of fixed topology."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_search import trees
from evogym_search.bodies.encoding import BodyEncoding
from evogym_search.checks import check_number
from evogym_search.genes import Choice, Genes, Real, Values, sample

_FUNCTIONS = (jnp.sin, jnp.tanh, jnp.abs, lambda x: jnp.exp(-(x**2)), lambda x: x)
_INPUTS = 4  # x, y, the distance from the centre, and 1
_FITTING_TRIES, _FITTING_STEPS, _FITTING_RATE = 8, 500, 0.03


class CppnBody(BodyEncoding):
    """Maps a cell's place to its scores through two layers. Each node's function evolves too.

    Args:
        hidden: nodes in a layer.
        mutation_rate: the odds that a mutation changes each weight.
        mutation_std: by how much, as a share of the weights' first spread.
    """

    def __init__(
        self,
        *,
        hidden: int = 8,
        mutation_rate: float = 0.1,
        mutation_std: float = 0.5,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        check_number("body.hidden", hidden, 1, 256, whole=True)
        check_number("body.mutation_rate", mutation_rate, 0, 1)
        check_number("body.mutation_std", mutation_std)

        def weights(rows: int, columns: int, std: float) -> Real:
            return Real((rows, columns), std=std, step=mutation_std * std, rate=mutation_rate)

        odds = (1 / len(_FUNCTIONS),) * len(_FUNCTIONS)
        self._genes: Genes = {
            "first": weights(_INPUTS, hidden, 1.5),
            "second": weights(hidden, hidden, hidden**-0.5),
            "output": weights(hidden, len(self.codes), 1.0),
            "functions": Choice((2, hidden), odds, mutation_rate / 4),
        }

    def genes(self) -> Genes:
        return self._genes

    def scores(self, genome: dict[str, Array]) -> Array:
        x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in self.grid[::-1]))
        places = np.stack([x, -y, np.hypot(x, y), np.ones_like(x)], axis=-1)
        values = jnp.asarray(places[:, : self.shape[1]])
        for layer, name in enumerate(("first", "second")):
            sums = values @ genome[name]
            chosen = [genome["functions"][layer] == index for index in range(len(_FUNCTIONS))]
            values = sum(
                (is_used * f(sums) for is_used, f in zip(chosen, _FUNCTIONS, strict=True)),
                jnp.zeros_like(sums),
            )
        # Centred over the grid, so that one voxel does not win everywhere.
        return (values - values.mean(axis=(0, 1))) @ genome["output"]

    def from_choices(self, choices: np.ndarray) -> Values:
        """The nearest that gradient descent finds: a small network cannot draw every body."""
        import optax

        optimiser = optax.adam(_FITTING_RATE)

        def fit(genome: dict[str, Array], wanted: Array) -> tuple[dict[str, Array], Array]:
            functions = {"functions": genome.pop("functions")}

            def loss(weights: dict[str, Array]) -> Array:
                scores = self.scores(weights | functions)
                return optax.softmax_cross_entropy_with_integer_labels(scores, wanted).mean()

            def step(_: int, carry: Any) -> Any:
                changes, state = optimiser.update(jax.grad(loss)(carry[0]), carry[1])
                return optax.apply_updates(carry[0], changes), state

            weights, _ = jax.lax.fori_loop(
                0, _FITTING_STEPS, step, (genome, optimiser.init(genome))
            )
            mistakes = (self.scores(weights | functions).argmax(axis=-1) != wanted).sum()
            return weights | functions, mistakes

        starts = sample(self._genes, np.random.default_rng(0), _FITTING_TRIES)
        fit_all = jax.jit(jax.vmap(fit, in_axes=(0, None)))
        unique, rows = np.unique(choices, axis=0, return_inverse=True)
        tries = (jax.device_get(fit_all(starts, wanted)) for wanted in unique)
        best = [trees.take(genomes, [np.argmin(mistakes)]) for genomes, mistakes in tries]
        return trees.take(trees.join(*best), rows.ravel())
