"""What the command says about a run and its champion."""

import sys
from pathlib import Path

import numpy as np

import evogym_physics as ep
from evogym_search.cli import exits
from evogym_search.files import names
from evogym_search.files.champion import Champion
from evogym_search.files.folder import load_settings
from evogym_search.files.metrics import read_metrics
from evogym_search.files.summary import is_finished
from evogym_search.run.searching import Run
from evogym_search.text import shell_word

_WHY_REFUSED = {
    ep.Status.SUNK: (
        "a corner sank over max_sink_depth into another object, which the guard refuses."
        " Give guard=false to score such episodes as EvoGym does, or evaluate more robots."
    ),
    ep.Status.INVALID_BODY: (
        "the body was in pieces, had no actuator, or broke your `valid` rule."
        " Check that rule, and any bodies or encoding of your own."
    ),
    ep.Status.NON_FINITE: (
        "an action or the reward was NaN, or the simulation blew up. Check any controller or task"
        " of your own, and any physics setting that you changed: a smaller physics.dt is steadier."
    ),
    ep.Status.BUFFER_FULL: (
        "there were more contacts than the JAX backend has room for."
        " Give backend=native, or use a smaller body or fewer moving objects."
    ),
}


def say(text: str) -> None:
    print(text, flush=True)


def scores_text(champion: Champion) -> str:
    status, held_out = ep.Status(champion.status), champion.held_out
    text = f"a reward of {champion.reward:.4f}"
    if champion.finished:
        text += f", and finished in {champion.steps} steps"
    elif status >= ep.Status.UNSTABLE:
        text += f", and ended as {status.name.lower()} at step {champion.steps}"
    if held_out["episodes"]:
        scores = {name: held_out[name] for name in ("mean", "std", "worst")}
        listed = ", ".join(
            f"{n} {'unknown' if s is None else f'{s:.4f}'}" for n, s in scores.items()
        )
        text += f".\nOn {held_out['episodes']} held-out starts: {listed}"
        text += f"; {held_out['refused']} were refused" * bool(held_out["refused"])
    return text + "."


def why_no_champion(folder: Path) -> str:
    """A line for each way in which the run's episodes failed, the commonest first."""
    metrics = read_metrics(folder / names.METRICS)
    shares = {s: metrics.get(f"share_{s.name.lower()}", np.zeros(1)).mean() for s in _WHY_REFUSED}
    lines = ["No robot got a score, so there is no champion."]
    for status, share in sorted(shares.items(), key=lambda item: -item[1]):
        if share > 0:
            lines.append(f"In {100 * share:.3g}% of the episodes {_WHY_REFUSED[status]}")
    fitness = load_settings(folder / names.CONFIG).get("fitness")
    if fitness and round(sum(shares.values()), 4) < 1:
        lines.append(f"Check that {fitness} gives a finite number for an episode that succeeds.")
    return "\n".join(lines)


def tell_outcome(run: Run | None) -> int:
    """Gives the exit code."""
    if run is None:
        return 0
    if run.champion is None and not (run.summary["generations"] or is_finished(run.summary)):
        folder = shell_word(str(run.folder))
        say(
            f"Stopped in the first generation's learning.\nGo on:     evogym-search resume {folder}"
        )
        return exits.INTERRUPTED
    if run.champion is None:
        print(why_no_champion(run.folder), file=sys.stderr)
        return exits.FAILED
    summary, is_done = run.summary, is_finished(run.summary)
    print(
        f"Stopped ({summary['stopped_by']}) after {summary['generations']} generations,"
        f" {summary['episodes']:,} episodes and {summary['env_steps']:,} steps,"
        f" in {summary['seconds']:.0f} s.\nThe champion earned {scores_text(run.champion)}"
    )
    if (gap := summary.get("precision_gap")) is not None:
        print(f"In fast precision it earned {run.champion.reward + gap:.4f}.")
    print()
    for row in run.champion.body:
        print("   ", *(".RSHVFC"[code] for code in row))
    gif, more = run.folder / names.GIF, f"generations={2 * summary['generations']}"
    if summary["stopped_by"] == "max_bodies":  # which paces the paper's strategies
        more = f"max_bodies={2 * summary['distinct_bodies']}"
    say(
        f"\nWatch it:  {gif}" * gif.exists()
        + f"\nGo on:     evogym-search resume {shell_word(str(run.folder))}"
        + f" {more}" * is_done
    )
    return 0 if is_done else exits.INTERRUPTED
