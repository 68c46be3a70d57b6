"""fitness.png."""

from pathlib import Path
from typing import IO

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evogym_search.files.figure_style import COLOURS, figure_style, wrapped
from evogym_search.files.metrics import read_metrics

_CURVES = {
    "best_fitness": ("best fitness", COLOURS[0], "-"),
    "best_reward": ("its reward", COLOURS[1], "--"),
    "mean_fitness": ("mean fitness of the generation", "#8a8f98", "-"),
}


def plot_fitness(metrics_file: Path, title: str, png: IO[bytes]) -> None:
    metrics = read_metrics(metrics_file)
    generations = metrics.get("generation", ())
    marker = "o" if len(generations) < 10 else None
    with figure_style():
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        for column, (label, colour, style) in _CURVES.items():
            values = metrics.get(column, ())
            axes.plot(generations, values, style, color=colour, label=label, marker=marker)
        axes.set(title=wrapped(title, 80), xlabel="generation", ylabel="fitness and reward")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid()
        axes.legend()
        figure.savefig(png, format="png", dpi=130)
