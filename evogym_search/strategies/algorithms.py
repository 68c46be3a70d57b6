"""evosax's algorithms by name, behind one interface that maximises and never sees a failure."""

import dataclasses
import difflib
import inspect
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import trees
from evogym_search.checks import check_number

# As measured on evosax 0.3.2.
_REFUSED = {
    "EvoTF_ES": "it needs minutes and gigabytes for a genome of this size. Try LES",
    "MA_ES": "its matrix update ignores the ranks. Try CMA_ES",
    "LM_MA_ES": "it turns to NaN even on a sphere. Try Sep_CMA_ES",
    "iAMaLGaM_Univariate": "it diverges even on a sphere. Try Sep_CMA_ES",
    "xNES": "it never leaves a diagonal matrix, and is slow. Try SNES",
    "SV_CMA_ES": "it needs several populations. Try CMA_ES",
    "SV_Open_ES": "it needs several populations. Try Open_ES",
    "RandomSearch": "strategy=random does that",
}
_NEED_PAIRS = (
    *("ARS", "ASEBO", "CR_FM_NES", "ESMC", "GuidedES"),
    *("NoiseReuseES", "Open_ES", "PersistentES", "PGPE"),
)
# Those without a spread take `std` as their nearest setting, times a factor.
_STD_AS = {
    "DifferentialEvolution": ("differential_weight", 1.6),
    "DiffusionEvolution": ("scale_factor", 2.0),
    "GradientlessDescent": ("radius_max", 1.0),
}
_FULL_MATRIX = "CMA_ES", "CMAAnchoredLES", "ASEBO", "iAMaLGaM_Full"
_MOST_DIMENSIONS_FOR_A_MATRIX = 5000


def _algorithm_class(name: str, key: str) -> type:
    from evosax.algorithms import algorithms  # slow, and it starts JAX's backend

    usable = {known.lower(): known for known in algorithms}
    found = usable.get(str(name).lower().replace("-", "_"))
    if found in _REFUSED:
        raise ep.InputError(f"{key}: evosax's {found} is not offered: {_REFUSED[found]}.")
    if found is None:
        names = [known for known in algorithms if known not in _REFUSED]
        close = difflib.get_close_matches(str(name), names, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(names)}."
        raise ep.InputError(f"{key}: evosax has no algorithm {name!r}. {hint}")
    return algorithms[found]


def losses_of(fitness: np.ndarray, rng: Generator) -> np.ndarray:
    """What evosax minimises, along the last axis: finite, failures last, and no two equal.

    Some algorithms turn to NaN on an infinity, and tied ranks upset the weights of others.
    """
    is_scored = np.isfinite(fitness)
    worst = np.min(fitness, axis=-1, where=is_scored, initial=np.inf, keepdims=True)
    best = np.max(fitness, axis=-1, where=is_scored, initial=-np.inf, keepdims=True)
    has_any = is_scored.any(axis=-1, keepdims=True)
    worst, best = np.where(has_any, worst, 0), np.where(has_any, best, 0)
    scale = np.maximum(best - worst, 1e-3 * np.maximum(abs(worst), 1))
    filled = np.where(is_scored, fitness, worst - 0.1 * scale)
    losses = -filled + 1e-9 * scale * rng.random(fitness.shape)

    # Whole and rising multiples of a unit that JAX's floats can tell apart, even in float32.
    unit = 4 * np.finfo(jnp.result_type(float)).eps * (abs(losses).max(-1, keepdims=True) + scale)
    order, places = losses.argsort(axis=-1), np.arange(losses.shape[-1])
    units = np.round(np.take_along_axis(losses, order, -1) / unit)
    np.put_along_axis(
        losses, order, unit * (np.maximum.accumulate(units - places, -1) + places), -1
    )
    return losses


class Algorithm:
    """Several independent copies of one evosax algorithm, under vmap, on NumPy arrays.

    Args:
        name: evosax's.
        population, dimensions: of each copy.
        std: the first spread of the search.
        options: for the algorithm's constructor, such as `optimizer` and `std_schedule`.
        params: in place of fields of its default parameters.
        key: the setting to blame in errors.
    """

    def __init__(
        self,
        name: str,
        population: int,
        dimensions: int,
        std: float,
        options: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        key: str = "strategy",
    ) -> None:
        kind = _algorithm_class(name, f"{key}.algorithm")
        self.kind, self.population, self.std = kind, population, std
        self.name = name = kind.__name__
        check_number(f"{key}.std", std, 1e-9, 1e9)
        if population < 4 or (name in _NEED_PAIRS and population % 2):
            raise ep.InputError(
                f"{key}: {name} cannot take a population of {population}."
                f" Give {'an even number, ' * (name in _NEED_PAIRS)}4 or more."
            )
        if name in _FULL_MATRIX and dimensions > _MOST_DIMENSIONS_FOR_A_MATRIX:
            raise ep.InputError(
                f"{key}: {name} keeps a matrix of {dimensions}² numbers for this genome."
                " Use Sep_CMA_ES or SNES, or a smaller controller."
            )
        self.is_population_based = "population" in inspect.signature(kind.init).parameters  # type: ignore[attr-defined]
        options = _with_defaults(kind, population, std, dict(options or {}), key)
        try:
            self._es = kind(population_size=population, solution=jnp.zeros(dimensions), **options)
        except (AssertionError, TypeError, ValueError) as error:
            raise ep.InputError(f"{key}: {name} refuses these settings: {error}") from None
        self.params = _changed_params(self._es, std, dict(params or {}), key)
        self._start, self._ask, self._tell = (
            jax.jit(jax.vmap(function))
            for function in (self._start_one, self._ask_one, self._tell_one)
        )

    def refuse_populations(self, key: str) -> None:
        if self.is_population_based:
            raise ep.InputError(
                f"{key}.algorithm: {self.name} cannot start from one robot. Try SNES."
            )

    def _start_one(self, seed: Array, *start: Array) -> Any:
        state = self._es.init(jax.random.key(seed), *start, self.params)
        if self.name == "PSO":  # whose particles would start at rest, whatever std is
            speeds = jax.random.normal(jax.random.key(seed + 1), state.velocity.shape)
            state = state.replace(velocity=self.std * speeds)
        if self.name == "iAMaLGaM_Full":  # whose matrix would start at 1, and hardly adapts
            state = state.replace(C=self.std**2 * state.C)
        return _strongly_typed(state)

    def _ask_one(self, seed: Array, state: Any) -> tuple[Array, Any]:
        return _strongly_typed(self._es.ask(jax.random.key(seed), state, self.params))

    def _tell_one(self, seed: Array, vectors: Array, losses: Array, state: Any) -> Any:
        told, _ = self._es.tell(jax.random.key(seed), vectors, losses, state, self.params)
        if self.name == "DiffusionEvolution":  # past the end of its schedule it would freeze
            turn = told.generation_counter % (len(self.params.alphas) - 1)
            told = told.replace(generation_counter=turn)
        return _strongly_typed(told)

    def start(self, rng: Generator, *start: np.ndarray) -> Any:
        """From (copies, dimensions) means; if population-based, from populations and losses."""
        return jax.device_get(self._start(_seeds(rng, start), *start))

    def ask(self, rng: Generator, state: Any) -> tuple[np.ndarray, Any]:
        """(copies, population, dimensions), and the state to tell."""
        vectors, state = jax.device_get(self._ask(_seeds(rng, state), state))
        if not np.isfinite(vectors).all():
            raise ep.InputError(
                f"{self.name} has diverged. Give it a smaller std or learning rate, or choose"
                " another algorithm."
            )
        return vectors, state

    def tell(self, rng: Generator, vectors: np.ndarray, fitness: np.ndarray, state: Any) -> Any:
        losses = losses_of(fitness, rng)
        return jax.device_get(self._tell(_seeds(rng, state), vectors, losses, state))

    def restored(self, saved: Mapping[str, Any]) -> Any:
        """A state, from the dict that a checkpoint turns it into."""
        mean = np.zeros((1, self._es.num_dims))
        population = np.zeros((1, self._es.population_size, self._es.num_dims))
        start = (population, population[..., 0]) if self.is_population_based else (mean,)
        return trees.shaped_like(jax.eval_shape(self._start, np.zeros(1, np.uint32), *start), saved)


@lru_cache(maxsize=32)
def _shared_algorithm(is_float64: bool, *settings: Any) -> Algorithm:
    return Algorithm(*settings)


def plain_algorithm(name: str, population: int, dimensions: int, std: float, key: str) -> Algorithm:
    """One without options. It holds no state, so the runs of a process share its compilations."""
    check_number(f"{key}.std", std, 1e-9, 1e9)
    return _shared_algorithm(
        jax.enable_x64.value, str(name), population, dimensions, std, None, None, key
    )


def _seeds(rng: Generator, copies: Any) -> np.ndarray:
    return rng.integers(2**32, size=trees.length(copies), dtype=np.uint32)


def _strongly_typed(tree: Any) -> Any:
    """A checkpoint forgets weak types, and a resumed run must compute as the first did."""
    return jax.tree.map(lambda leaf: jnp.array(leaf, jnp.result_type(leaf)), tree)


def _with_defaults(
    kind: type, population: int, std: float, options: dict[str, Any], key: str
) -> dict[str, Any]:
    import optax

    accepted = inspect.signature(kind).parameters
    for name in options:
        if name not in accepted:
            known = ", ".join(list(accepted)[2:])
            raise ep.InputError(f"{key}.options.{name} is not a setting. Use one of {known}.")
    spread = std / 10 if kind.__name__ == "iAMaLGaM_Full" else std  # which adds it to its own
    defaults: dict[str, Any] = {"std_schedule": optax.constant_schedule(spread)}
    defaults["subspace_dims"] = 10
    defaults["num_latent_dims"] = 2  # in all of a genome's, DiffusionEvolution's weights vanish
    defaults["num_groups"] = next(n for n in range(2, population) if (population - 1) % n == 0)
    if kind.__name__ in _NEED_PAIRS:  # with evosax's own rates they hardly move
        defaults["optimizer"] = optax.adam(0.3 * std)
    return {name: value for name, value in defaults.items() if name in accepted} | options


def _changed_params(es: Any, std: float, changes: dict[str, Any], key: str) -> Any:
    params = es.default_params
    known = [field.name for field in dataclasses.fields(params)]
    for name, value in changes.items():
        if name not in known:
            raise ep.InputError(f"{key}.params.{name} is not a setting. Use one of {known}.")
        check_number(f"{key}.params.{name}", value, -1e30, 1e30)
    name, factor = _STD_AS.get(type(es).__name__, ("std_init", 1.0))
    return params.replace(**({name: factor * std} if name in known else {}) | changes)
