"""Writes results/benchmark/README.md, the table and the gallery, from the files beside it."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

import evogym_physics as ep

BENCHMARK = Path(__file__).resolve().parents[1] / "results" / "benchmark"
EVOGYM_FILE = "evogym.json"
_GALLERY_COLUMNS = 4

_INTRODUCTION = """\
# Champions of the 32 tasks

`scripts/champion_table.py` writes this page from the files beside it.
[Results](../../docs/reference/results.md) explains the method, the columns and the shortfalls.
"""
_COLUMNS = (
    *("task", "recipe", "our reward", "held out", "EvoGym, actions", "EvoGym, controller"),
    *("best released", "against it", "million steps", "minutes", "steps to the finish"),
)


class Row(NamedTuple):
    task: str
    score: float  # see docs/reference/results.md
    best: float
    cells: tuple[str, ...]

    @property
    def is_above(self) -> bool:
        """By more than the rounding of the released figure."""
        return self.score > self.best + 0.0005

    @property
    def share(self) -> float:
        """The score over the best, in a form that also holds when the best is negative."""
        return 1 + (self.score - self.best) / abs(self.best)


def best_released() -> dict[str, float]:
    with (BENCHMARK / "best_released.csv").open(newline="") as stream:
        return {row["task"]: float(row["reward"]) for row in csv.DictReader(stream)}


def _row(folder: Path, best: float) -> Row:
    summary, evogym = (json.loads((folder / n).read_text()) for n in ("summary.json", EVOGYM_FILE))
    recipe = yaml.safe_load((folder / "config.yaml").read_text())["choices"]["recipe"]
    champion, held_out = summary["champion"], summary["champion"]["held_out"]
    scored, live = evogym.get("live", evogym["replay"]), ""
    score = min(scored["reward"], champion["reward"])  # a replay that diverges luckily is no merit
    if "live" in evogym:
        live = f"{scored['reward']:.3f}"
    if draws := [draw["reward"] for draw in evogym.get("draws", [])]:
        score = min(float(np.mean(draws)), held_out["mean"])
        live += f"; its own draws: {np.mean(draws):.2f} ± {np.std(draws):.2f}"
    finish = str(champion["steps"]) if champion["finished"] else ""
    if finish and scored["steps"] != champion["steps"]:
        finish += f" (EvoGym ended at {scored['steps']})"
    row = Row(folder.name, score, best, ())
    cells = (
        *(f"[{row.task}]({row.task})", recipe, f"{champion['reward']:.3f}"),
        f"{held_out['mean']:.2f} ± {held_out['std']:.2f}",
        *(f"{evogym['replay']['reward']:.3f}", live, f"{best:.3f}"),
        f"**{row.share:.1%}**" if row.is_above else f"{row.share:.1%}",
        *(f"{summary['env_steps'] / 1e6:.1f}", f"{summary['seconds'] / 60:.1f}", finish),
    )
    return row._replace(cells=cells)


def read_rows(benchmark: Path) -> list[Row]:
    best, folders = best_released(), (benchmark / task for task in ep.TASK_IDS)
    return [_row(f, best[f.name]) for f in folders if (f / EVOGYM_FILE).exists()]


def headline(rows: list[Row]) -> str:
    near, above = sum(row.share >= 0.9 for row in rows), sum(row.is_above for row in rows)
    return (
        f"within 10% of the best released robot or better on {near} of {len(rows)} tasks,"
        f" and above it on {above}"
    )


def _table(heading: tuple[str, ...], alignment: str, rows: list[tuple[str, ...]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (heading, *rows))
    return "\n".join([first, alignment, *others])


def page(rows: list[Row]) -> str:
    alignment = "|---|---|" + "--:|" * (len(_COLUMNS) - 2)
    table = _table(_COLUMNS, alignment, [row.cells for row in rows])
    pictures = [f"![{r.task}]({r.task}/champion.gif)<br>{r.task}" for r in rows]
    starts = range(0, len(pictures), _GALLERY_COLUMNS)
    lines = [tuple(pictures[start : start + _GALLERY_COLUMNS]) for start in starts]
    gallery = _table(("",) * _GALLERY_COLUMNS, "|" + ":-:|" * _GALLERY_COLUMNS, lines)
    claim = f"As EvoGym scores them, they are {headline(rows)}."
    return f"{_INTRODUCTION}\n{claim}\n\n{table}\n\n## Gallery\n\n{gallery}\n"


def write_page(benchmark: Path) -> str:
    """Returns what to tell the user."""
    rows, path = read_rows(benchmark), benchmark / "README.md"
    benchmark.mkdir(parents=True, exist_ok=True)
    path.write_text(page(rows), "utf-8")
    return f"{path}: {headline(rows)}."


if __name__ == "__main__":
    print(write_page(BENCHMARK))
