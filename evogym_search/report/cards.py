"""What the page shows of one run: its champion, its bodies, its archive and its learning."""

import numpy as np

from evogym_search.files.metrics import Metrics
from evogym_search.report.archive_figure import archive_plot
from evogym_search.report.learning_figure import MOST_CURVES, learning_plot
from evogym_search.report.markup import Html, data_url, joined, savable_figure, tag
from evogym_search.report.plots import evenly
from evogym_search.report.runs import Run, State
from evogym_search.report.voxels import COLOURS, NAMES
from evogym_search.text import body_grid, count_text, counted, score_text

_MOST_BODIES = 10
_MAP_WIDTH = 5.0  # inches


def _body_picture(body: str) -> Html:
    grid = body_grid(body)
    paths = (
        tag(
            "path",
            d="".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(grid == code)),
            fill=f"rgb{COLOURS[code]}",
        )
        for code in NAMES
        if code in grid
    )
    view = f"-.1 -.1 {grid.shape[1]}.2 {grid.shape[0]}.2"
    return tag("svg.body", *paths, viewBox=view, role="img", aria_label=body)


def voxel_key() -> Html:
    entries = (tag("span", _body_picture(f"|{code}|"), name) for code, name in NAMES.items())
    return tag("p.key", *entries)


def _history(metrics: Metrics) -> Html:
    bodies = metrics.get("best_body", np.array([], object))
    rows = np.flatnonzero(bodies != "")
    if not rows.size:
        return Html()
    firsts = rows[np.append(True, bodies[rows[1:]] != bodies[rows[:-1]])]
    figures = [
        tag(
            "figure",
            _body_picture(bodies[row]),
            tag(
                "figcaption",
                f"gen. {count_text(metrics['generation'][row])}",
                tag("small", score_text(metrics["best_fitness"][row])),
            ),
        )
        for row in evenly(firsts, _MOST_BODIES)
    ]
    changes = f"changed {counted(len(firsts) - 1, 'time')}" if len(firsts) > 1 else "never changed"
    note = f"The best body {changes}. "
    if len(figures) < len(firsts):
        note += f"These are {len(figures)} of the bodies, from the first to the last. "
    note += "Under a body: when it took the lead, and its fitness then."
    return tag("div", tag("div.history", *figures), tag("p.note", note))


def _archive(run: Run) -> Html:
    if not ((archive := run.archive) and (plot := archive_plot(run, _MAP_WIDTH, run.title))):
        return Html()
    note = (
        f"The archive, with {counted(archive.occupied, 'occupied cell')}. A frame's colour is the"
        " fitness, and the number is the robot's id."
    )
    if archive.unmapped:
        note += f" Each cell shows the fittest body over {', '.join(archive.unmapped)}."
    figure = savable_figure(plot.svg(), f"archive of {run.name}")
    return tag("div.archive", figure, tag("p.note", note))


def _learning(run: Run) -> Html:
    if not (plot := learning_plot(run, _MAP_WIDTH)):
        return Html()
    note = "Learning curves: the mean return of the episodes in training, whose actions have noise."
    if len(run.learning) > MOST_CURVES:
        note += f" These are the best {MOST_CURVES} of {len(run.learning):,} bodies."
    figure = savable_figure(plot.svg(), f"learning curves of {run.name}")
    return tag("div.archive", figure, tag("p.note", note))


def _champion(run: Run, gif: bytes | None) -> Html:
    if gif:
        picture = tag("img", src=data_url("image/gif", gif), alt=f"the champion of {run.name}")
        return tag("figure.champion", picture)
    if not run.scores.body:
        return tag("p.note", "No body is recorded.")
    caption = "The champion, as a still" if run.state is State.FINISHED else "The best body so far"
    return tag("figure.champion", _body_picture(run.scores.body), tag("figcaption", caption))


def run_card(run: Run, gif: bytes | None, is_open: bool) -> Html:
    facts = f" · seed {run.seed} · reward {score_text(run.scores.reward)} "
    state = "" if run.state is State.FINISHED else tag("mark", run.state)
    parts = [
        tag("summary", tag("b", run.name), facts, state),
        tag("div.card", _champion(run, gif), _history(run.metrics)),
        _archive(run),
        _learning(run),
    ]
    return tag("details", joined(parts), **({"open": ""} if is_open else {}))
