"""The page's tables: scores by group and by run, and the settings that differ."""

import statistics
from collections import Counter
from collections.abc import Iterable

import numpy as np

from evogym_search.report.grouping import Comparison, Group, differing_conditions
from evogym_search.report.markup import Html, joined, table, tag
from evogym_search.report.paper_tables import p_text
from evogym_search.report.runs import Run, State
from evogym_search.report.verdicts import Sample, Verdict
from evogym_search.text import MISSING, count_text, score_text


def _with_detail(value: str, *details: str) -> Html:
    return joined([value, *(tag("small", detail) for detail in details if detail)])


def _statistics(scores: Iterable[float], runs: int) -> list[str]:
    """The median over the quartiles, and the mean over the sample's standard deviation."""
    values = np.array([score for score in scores if np.isfinite(score)])
    if not values.size:
        return [MISSING, MISSING]
    lower, median, upper = map(score_text, np.quantile(values, [0.25, 0.5, 0.75]))
    few = f"n = {values.size}" if values.size < runs else ""
    if values.size == 1:
        return [_with_detail(median, few), median]
    deviation = statistics.stdev(values.tolist())  # exact, so that equal scores give 0
    return [
        _with_detail(median, f"{lower} to {upper}" + (few and f", {few}")),
        _with_detail(score_text(values.mean()), f"± {score_text(deviation)}"),
    ]


def _group_row(group: Group) -> list[str]:
    runs = group.finished or group.runs
    notes = [] if group.finished else ["scores so far"]
    seeds = Counter(run.seed for run in group.runs)
    notes += [f"seed {seed} counts {count} times" for seed, count in seeds.items() if count > 1]
    return [
        group.label,
        _with_detail(f"{len(group.finished)} of {len(group.runs)}", *notes),
        *_statistics((run.scores.reward for run in runs), len(runs)),
        *_statistics((run.scores.held_out_mean for run in runs), len(runs)),
        _statistics((run.scores.fitness for run in runs), len(runs))[0],
    ]


def group_table(comparison: Comparison) -> Html:
    median, mean = "median, quartiles", "mean ± s.d."
    header = [
        *("Group", "Finished"),
        *(_with_detail(name, kind) for name in ("Reward", "Held-out") for kind in (median, mean)),
        _with_detail("Fitness", median),
    ]
    return table(header, map(_group_row, comparison.groups), text_columns=2)


def verdict_table(verdict: Verdict, score: str) -> Html:
    def row(sample: Sample) -> list[str]:
        (mean, *interval), pair = map(score_text, sample.mean), verdict.against_reference(sample)
        span = MISSING if MISSING in interval else " to ".join(interval)
        test = (
            [f"{pair.superiority:.2f}", p_text(pair.corrected_p) or MISSING] if pair else ["", ""]
        )
        return [sample.group.label, str(len(sample.runs)), mean, span, *test]

    header = ["Group", "Seeds", f"Mean {score}", "95% interval", "A", "p"]
    return table(header, map(row, verdict.samples), text_columns=1)


def _run_row(group: Group, run: Run) -> list[str]:
    scores, is_finished = run.scores, run.state is State.FINISHED
    held_out = []
    if np.isfinite(scores.held_out_worst):
        held_out.append(f"worst {score_text(scores.held_out_worst)}")
    if scores.held_out_refused > 0:
        refused, episodes = map(count_text, (scores.held_out_refused, scores.held_out_episodes))
        held_out.append(f"{refused} of {episodes} refused")
    return [
        *(run.name, group.label, run.seed),
        _with_detail(run.state, f"by {scores.stopped_by}")
        if is_finished
        else tag("mark", run.state),
        score_text(scores.reward),
        _with_detail(score_text(scores.held_out_mean), *held_out),
        score_text(scores.fitness),
        *map(count_text, (scores.generations, scores.episodes, scores.env_steps, scores.seconds)),
    ]


def run_table(comparison: Comparison) -> Html:
    header = ["Run", "Group", "Seed", "State", "Reward", "Held-out", "Fitness"]
    header += ["Generations", "Episodes", "Steps", "Seconds"]
    rows = (_run_row(group, run) for group in comparison.groups for run in group.runs)
    return table(header, rows, text_columns=4)


def settings_table(comparison: Comparison) -> Html:
    """It includes what a group's label leaves out because it follows from a choice."""
    samples = [group.runs[0] for group in comparison.groups]
    rows = (
        [key, *(run.settings.get(key, MISSING) for run in samples)]
        for key in sorted(differing_conditions(samples))
    )
    header = ["Setting", *(group.label for group in comparison.groups)]
    return table(header, rows, text_columns=len(header))
