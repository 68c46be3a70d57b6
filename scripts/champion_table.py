"""Writes results/benchmark/README.md, the table and the gallery, from the files beside it."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

import evogym_physics as ep
from score_champion import BENCHMARK, SCORES_VERSION, Scores, best_released

SCORES_FILE = "scores.json"
_GALLERY_COLUMNS = 4

_INTRODUCTION = """\
# Champions of the 32 tasks

`scripts/champion_table.py` writes this page from the files beside it.
[Results](../../docs/reference/results.md) explains the method, the columns and the shortfalls.
"""
_COLUMNS = (
    *("task", "recipe", "share", "held out", "best released", "standard", "refused"),
    *("EvoGym, moved", "EvoGym, standard", "million steps", "minutes"),
)


class Row(NamedTuple):
    task: str
    share: float
    cells: tuple[str, ...] = ()


def read_scores(folder: Path) -> Scores:
    saved = json.loads((path := folder / SCORES_FILE).read_bytes())
    ep.storage.check_version(path, saved.pop("format_version"), SCORES_VERSION, "Delete it.")
    return Scores(**saved)


def _row(folder: Path, best: float) -> Row:
    scores, summary = read_scores(folder), json.loads((folder / "summary.json").read_bytes())
    recipe = yaml.safe_load((folder / "config.yaml").read_bytes())["choices"]["recipe"]
    share, digits = scores.share_of(best), 2 if abs(best) > 2 else 3
    cells = (
        *(f"[{scores.task}]({scores.task})", recipe),
        f"**{share:.1%}**" if share >= 0.9 else f"{share:.1%}",
        f"{scores.mean:.{digits}f} ± {scores.margin:.{digits}f}",
        f"{best:.{digits}f}",
        f"{scores.standard:.{digits}f}" + " (sinks)" * scores.has_sunk,
        str(scores.refused),
        f"{scores.evogym_mean:.{digits}f}" + " (disagrees)" * (not scores.is_confirmed),
        f"{scores.evogym_standard:.{digits}f}",
        *(f"{summary['env_steps'] / 1e6:.1f}", f"{summary['seconds'] / 60:.1f}"),
    )
    return Row(scores.task, share, cells)


def read_rows(benchmark: Path) -> list[Row]:
    """The largest share first."""
    best, folders = best_released(), (benchmark / task for task in ep.TASK_IDS)
    rows = [_row(f, best[f.name]) for f in folders if (f / SCORES_FILE).exists()]
    return sorted(rows, key=lambda row: -row.share)


def headline(rows: list[Row]) -> str:
    shares = np.array([row.share for row in rows])
    return (
        f"reach 90% of the best released robot on {np.sum(shares >= 0.9)} of {len(rows)} tasks,"
        f" and are under half on {np.sum(shares < 0.5)}."
        f" The mean share is {shares.clip(0, 1).mean():.2f}"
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
    claim = f"From held-out starts, they {headline(rows)}."
    return f"{_INTRODUCTION}\n{claim}\n\n{table}\n\n## Gallery\n\n{gallery}\n"


def write_page(benchmark: Path) -> str:
    """Returns what to tell the user."""
    rows, path = read_rows(benchmark), benchmark / "README.md"
    if not rows:
        return f"{benchmark} has no scores, so no page was written."
    path.write_text(page(rows), "utf-8")
    return f"{path}: they {headline(rows)}."


if __name__ == "__main__":
    print(write_page(BENCHMARK))
