"""fitness.png."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_CURVES = {
    "best_fitness": ("best fitness", "#1f5fa8", "-"),
    "best_reward": ("its reward", "#d9730d", "--"),
    "mean_fitness": ("mean fitness of the generation", "#8a8f98", "-"),
}


def plot_fitness(metrics_file: Path, title: str, png: IO[bytes]) -> None:
    metrics = np.genfromtxt(metrics_file, delimiter=",", names=True, ndmin=1, encoding="utf-8")
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    marker = "o" if len(metrics) < 10 else None
    for column, (label, colour, style) in _CURVES.items():
        axes.plot(
            metrics["generation"], metrics[column], style, color=colour, label=label, marker=marker
        )
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="generation", ylabel="fitness and reward")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a user's title, in any script
        figure.savefig(png, format="png", dpi=130)
