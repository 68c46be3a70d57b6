"""What the final scores say: each group's mean, tests between groups, and the view across tasks."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_search.report import statistics
from evogym_search.report.grouping import Comparison, Group
from evogym_search.report.runs import Run, State
from evogym_search.report.statistics import LEAST_FOR_A_TEST, LEVEL, Estimate
from evogym_search.text import counted, nearest

# The champion's: the field of `Scores`, and what to call it.
SCORES = {
    "held_out": ("held_out_mean", "held-out reward"),
    "reward": ("reward", "reward"),
    "fitness": ("fitness", "fitness"),
}
# What each budget measures. Generations of two strategies may differ in size.
_UNITS = {
    "generations": "episodes",
    "max_episodes": "episodes",
    "max_steps": "env_steps",
    "max_minutes": "seconds",
    "max_bodies": "distinct_bodies",
}
_BUDGET_SLACK = 0.05  # a run ends with a whole generation, so it overshoots
_THRESHOLDS = np.linspace(0, 1, 101)


class Sample(NamedTuple):
    """A group's finished runs, one for each seed."""

    group: Group
    runs: list[Run]
    scores: np.ndarray
    mean: Estimate


class Pair(NamedTuple):
    first: Sample
    second: Sample
    superiority: float  # of the first
    p: float  # NaN where no test is made
    corrected_p: float
    objection: str  # why none is made


class Verdict(NamedTuple):
    """Of one task."""

    task: str
    samples: list[Sample]
    pairs: list[Pair]
    reference: Sample | None  # the baseline, or else the group with the best mean
    notes: list[str]

    def against_reference(self, sample: Sample) -> Pair | None:
        for pair in self.pairs:
            if pair.first is sample and pair.second is self.reference:
                return pair
            if pair.second is sample and pair.first is self.reference:
                return Pair(sample, pair.first, 1 - pair.superiority, *pair[3:])
        return None


class Overall(NamedTuple):
    """Of one group, over tasks on each of which the worst run scores 0 and the best 1."""

    group: Group
    tasks: int
    seeds: int  # on each
    interquartile_mean: Estimate
    thresholds: np.ndarray
    profile: Estimate


def choose_score(comparisons: Sequence[Comparison], score: str | None) -> str:
    """By default the held-out reward, if every champion has one."""
    if score is not None and score not in SCORES:
        raise InputError(f"there is no score {score!r}. {nearest(score, SCORES)}")
    scores = [run.scores for c in comparisons for group in c.groups for run in group.finished]
    lacks_it = any(math.isfinite(s.reward) and math.isnan(s.held_out_mean) for s in scores)
    return score or ("reward" if lacks_it else "held_out")


def _sample(group: Group, score: str, notes: list[str]) -> Sample | None:
    def value(run: Run) -> float:
        return getattr(run.scores, SCORES[score][0])

    scored = [run for run in group.finished if math.isfinite(value(run))]
    runs = [run for run in group.one_for_each_seed if run in scored]
    for count, reason in (
        (sum(run.state is not State.FINISHED for run in group.runs), "not finished"),
        (len(group.finished) - len(scored), f"no {SCORES[score][1]}"),
        (len(scored) - len(runs), "a repeated seed"),
    ):
        if count:
            notes.append(f"Left out of {group.label}: {counted(count, 'run')} ({reason}).")
    scores = np.array([value(run) for run in runs])
    return Sample(group, runs, scores, statistics.mean(scores)) if runs else None


def _spent(run: Run, unit: str) -> float:
    return run.metrics[unit][-1] if unit in run.metrics else getattr(run.scores, unit, math.nan)


def unequal_budgets(samples: Sequence[Sample]) -> str:
    """How they differ, or "". It goes by what was spent, in the unit of the budget that was met."""
    stops = sorted({run.scores.stopped_by for sample in samples for run in sample.runs})
    units = {_UNITS.get(stop) for stop in stops}
    if len(units) > 1 or (unit := units.pop()) is None:
        return f"unequal budgets (stopped by {' and '.join(stops)})"
    spent = [np.mean([_spent(run, unit) for run in sample.runs]) for sample in samples]
    if max(spent) <= (1 + _BUDGET_SLACK) * min(spent):
        return ""
    name = unit.removeprefix("env_").replace("_", " ")
    return f"unequal budgets ({min(spent):,.0f} against {max(spent):,.0f} {name})"


def _pair(first: Sample, second: Sample) -> Pair:
    fewest = min(len(first.runs), len(second.runs))
    objections = [unequal_budgets([first, second])]
    if fewest < LEAST_FOR_A_TEST:
        objections.append(f"too few seeds ({fewest}, where a test needs {LEAST_FOR_A_TEST})")
    objection = " and ".join(filter(None, objections))
    p = math.nan if objection else statistics.rank_test(first.scores, second.scores)
    effect = statistics.superiority(first.scores, second.scores)
    return Pair(first, second, effect, p, math.nan, objection)


def _corrected(pairs: list[Pair], notes: list[str]) -> list[Pair]:
    tested = [pair for pair in pairs if not pair.objection]
    for objection in dict.fromkeys(pair.objection for pair in pairs if pair.objection):
        those = [pair for pair in pairs if pair.objection == objection]
        which = f"{those[0].first.group.label} against {those[0].second.group.label}"
        which = which if len(those) == 1 else counted(len(those), "pair")
        notes.append(f"No p-value for {which}: {objection}.")
    least = [statistics.least_p(len(pair.first.runs), len(pair.second.runs)) for pair in tested]
    if tested and min(least) * len(tested) > LEVEL:
        notes.append(
            f"With so few seeds, none of {len(tested)} corrected p-values can fall below {LEVEL}."
            " Run more seeds, or test against one baseline."
        )
    corrected = iter(statistics.holm([pair.p for pair in tested]))
    return [p if p.objection else p._replace(corrected_p=float(next(corrected))) for p in pairs]


def _verdict(comparison: Comparison, score: str, baseline: str | None) -> Verdict:
    notes: list[str] = []
    samples = [sample for group in comparison.groups if (sample := _sample(group, score, notes))]
    if baseline is None:
        reference = max(samples, key=lambda sample: sample.mean.value, default=None)
        pairs = [_pair(*two) for two in combinations(samples, 2)]
    else:
        reference = next((sample for sample in samples if sample.group.label == baseline), None)
        pairs = [_pair(s, reference) for s in samples if reference and s is not reference]
        notes += [f"No p-values: {baseline} has no finished run."] * (reference is None)
    if any(math.isnan(sample.mean.lower) for sample in samples):
        notes.append(f"An interval needs {statistics.LEAST_FOR_AN_INTERVAL} seeds.")
    return Verdict(comparison.task, samples, _corrected(pairs, notes), reference, notes)


def verdicts(
    comparisons: Sequence[Comparison], score: str, baseline: str | None = None
) -> list[Verdict]:
    """The tests of one task are corrected together: all pairs, or each against the baseline."""
    groups = [group for comparison in comparisons for group in comparison.groups]
    if baseline is not None:
        named = {",".join(g.varied.values()): g.label for g in groups} | {
            g.label: g.label for g in groups
        }
        if baseline not in named:
            hint = nearest(baseline, (group.label for group in groups))
            raise InputError(f"there is no group {baseline!r}. {hint}")
        baseline = named[baseline]
    return [_verdict(comparison, score, baseline) for comparison in comparisons]


def across_tasks(by_task: Sequence[Verdict]) -> tuple[list[Overall], list[str]]:
    """After Agarwal et al. (2021), for the groups that have runs on every task; and notes."""
    tasks = [{s.group.label: s for s in verdict.samples} for verdict in by_task if verdict.samples]
    if len(tasks) < 2:
        return [], []
    labels = list(dict.fromkeys(label for task in tasks for label in task))
    shared = [label for label in labels if all(label in task for task in tasks)]
    if not shared:
        return [], ["No group has finished runs on every task."]
    notes = [
        f"Left out: {label}, which lacks some tasks." for label in labels if label not in shared
    ]
    if any(len(shared) > 1 and unequal_budgets([task[s] for s in shared]) for task in tasks):
        notes.append("The groups had unequal budgets.")
    pooled = [np.concatenate([task[label].scores for label in shared]) for task in tasks]
    overall = []
    for label in shared:
        counts = [len(task[label].scores) for task in tasks]
        if min(counts) < max(counts):  # or some tasks would weigh more
            notes.append(f"{label} counts with its first {counted(min(counts), 'seed')} on each.")
        scaled = [
            (task[label].scores[: min(counts)] - everyone.min()) / (np.ptp(everyone) or 1)
            for task, everyone in zip(tasks, pooled, strict=True)
        ]
        middle = statistics.interquartile_mean(scaled)
        profile = statistics.performance_profile(scaled, _THRESHOLDS)
        group = tasks[0][label].group
        overall.append(Overall(group, len(tasks), min(counts), middle, _THRESHOLDS, profile))
    return overall, notes
