"""The axes of a MAP-Elites archive."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_choice, check_number
from evogym_search.evaluation import Evaluation
from evogym_search.user_code import is_reference, load_hook


def _count(*codes: int) -> Callable[[Evaluation], np.ndarray]:
    return lambda measures: np.isin(measures.bodies, codes).sum(axis=(1, 2))


def _extent(axis: int) -> Callable[[Evaluation], np.ndarray]:
    return lambda measures: measures.bodies.any(axis=axis).sum(axis=1)


def _stroke(measures: Evaluation) -> np.ndarray:
    steps = measures.steps / max(len(measures.cases), 1)
    return measures.energy / np.maximum(steps * measures.actuators, 1)


def _item_moved(axis: int) -> Callable[[Evaluation], np.ndarray]:
    return lambda measures: np.asarray(measures.item_displacement)[:, axis]


def _stock(rows: int, columns: int) -> dict[str, tuple[Callable[..., Any], float, float]]:
    """Each with its range. Those of counts lie between whole numbers."""
    cells = rows * columns + 0.5
    return {
        "voxels": (lambda measures: measures.voxels, 0.5, cells),
        "actuators": (lambda measures: measures.actuators, 0.5, cells),
        "passive": (_count(ep.RIGID, ep.SOFT), -0.5, cells - 1),
        "rigid": (_count(ep.RIGID), -0.5, cells - 1),
        "soft": (_count(ep.SOFT), -0.5, cells - 1),
        "width": (_extent(1), 0.5, columns + 0.5),
        "height": (_extent(2), 0.5, rows + 0.5),
        "contact": (lambda measures: measures.contact, 0, 1),
        "stroke": (_stroke, 0, 0.3),
        "item_x": (_item_moved(0), -1, 1),
        "item_y": (_item_moved(1), -0.2, 0.2),
    }


class Descriptor(NamedTuple):
    name: str
    measure: Callable[[Evaluation], Any]
    low: float
    high: float
    bins: int

    def values(self, measures: Evaluation) -> np.ndarray:
        values = np.asarray(self.measure(measures), float)
        if values.shape != measures.reward.shape:
            raise ep.InputError(
                f"the descriptor {self.name} gave shape {values.shape}. Give one number a robot."
            )
        return values

    def bin_of(self, values: np.ndarray) -> np.ndarray:
        """Values out of range go to the outermost bins."""
        shares = (values - self.low) / (self.high - self.low)
        return np.clip(shares * self.bins, 0, self.bins - 1).astype(int)


def parse_descriptor(
    entry: Any, bins: int, grid: tuple[int, int], runs_code: bool = True
) -> Descriptor:
    """From a name, or from {measure: a name or FILE.py:function, low: , high: , bins: }.

    Without `runs_code`, a user's function is not loaded, and only the bins can be used.
    """
    given: Any = entry if isinstance(entry, dict) else {"measure": entry}
    for key in given:
        check_choice("a key of strategy.descriptors", key, ("measure", "low", "high", "bins"))
    measure: Any
    low: Any
    high: Any
    name, stock = given.get("measure"), _stock(*grid)
    if is_reference(name):
        measure = load_hook("strategy.descriptors", name, "measures") if runs_code else None
        low = high = None
        name = name.replace(":", ".").rpartition(".")[2]
    else:
        check_choice("an entry of strategy.descriptors", name, stock)
        measure, low, high = stock[name]
        bins = min(bins, round(high - low)) if low % 1 == 0.5 else bins
    low, high, bins = given.get("low", low), given.get("high", high), given.get("bins", bins)
    check_number(f"low of the descriptor {name}", low, -1e30, 1e30)
    check_number(f"high of the descriptor {name}", high, np.nextafter(low, np.inf), 1e30)
    check_number(f"bins of the descriptor {name}", bins, 1, 10**4, whole=True)
    return Descriptor(name, measure, low, high, bins)
