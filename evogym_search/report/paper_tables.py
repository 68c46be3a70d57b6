"""The verdicts as tables for a paper: rows for CSV files, and LaTeX."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evogym_search.files.figures import latex_text
from evogym_search.report.plots import Looks
from evogym_search.report.verdicts import Pair, Sample, Verdict

_MOST_LINES = 40  # of one table, which must fit on a page


def p_text(p: float) -> str:
    return "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def _test_cells(pair: Pair | None) -> dict[str, Any]:
    keys = "superiority", "p", "corrected_p"
    cells = {key: pair and getattr(pair, key) for key in keys}
    return cells | {"no_p_because": pair.objection if pair else ""}


def group_rows(verdicts: Sequence[Verdict], score: str) -> list[dict[str, Any]]:
    return [
        {
            "task": verdict.task,
            "group": sample.group.label,
            "score": score,
            "runs": len(sample.runs),
        }
        | dict(zip(("mean", "lower", "upper"), sample.mean, strict=True))
        | {"median": np.median(sample.scores)}
        | {
            f"mean_{cost}": np.mean([getattr(run.scores, cost) for run in sample.runs])
            for cost in ("env_steps", "episodes", "seconds")
        }
        | {"against": pair.second.group.label if pair else ""}
        | _test_cells(pair)
        for verdict in verdicts
        for sample in verdict.samples
        for pair in [verdict.against_reference(sample)]
    ]


def pair_rows(verdicts: Sequence[Verdict], score: str) -> list[dict[str, Any]]:
    return [
        {"task": verdict.task, "group": pair.first.group.label, "against": pair.second.group.label}
        | {"score": score, "difference": pair.first.mean.value - pair.second.mean.value}
        | _test_cells(pair)
        for verdict in verdicts
        for pair in verdict.pairs
    ]


def _latex_row(verdict: Verdict, sample: Sample, looks: Looks) -> str:
    largest = max(abs(each.mean.value) for each in verdict.samples) or 1
    decimals = int(np.clip(2 - np.floor(np.log10(largest)), 0, 6))  # three digits of the largest
    mean, lower, upper = (f"{value:.{decimals}f}" for value in sample.mean)
    cells = [latex_text(looks.name(sample.group)), str(len(sample.runs)), f"${mean}$"]
    cells.append("--" if math.isnan(sample.mean.lower) else f"$[{lower}, {upper}]$")
    if pair := verdict.against_reference(sample):
        p = p_text(pair.corrected_p).replace("<", "{<}")
        cells += [f"${pair.superiority:.2f}$", f"${p}$" if p else "--"]
    else:
        cells.append(r"\multicolumn{2}{c}{reference}" if verdict.pairs else "&")
    return " & ".join(cells) + r" \\"


def _pages(verdicts: Sequence[Verdict]) -> Iterator[list[Verdict]]:
    page: list[Verdict] = []
    for verdict in (verdict for verdict in verdicts if verdict.samples):
        if page and sum(1 + len(v.samples) + len(v.notes) for v in [*page, verdict]) > _MOST_LINES:
            yield page
            page = []
        page.append(verdict)
    yield page


def latex_tables(verdicts: Sequence[Verdict], looks: Looks, score: str, has_baseline: bool) -> str:
    reference, family = (
        ("baseline", "tests against it") if has_baseline else ("group with the best mean", "pairs")
    )
    caption = (
        rf"The champion's {score}: its mean over $n$ seeds, with a 95\% bootstrap interval."
        f" The reference is the {reference}. $A$ is the probability that a run beats one of the"
        r" reference (Vargha--Delaney), and $p$ is from a two-sided Mann--Whitney test, with"
        f" Holm's correction over all {family} within a task."
    )
    heading = latex_text(looks.heading or "group")
    lines = [r"% Needs \usepackage{booktabs,tabularx}"]
    for page in _pages(verdicts):
        lines += [r"\begin{table}", rf"\caption{{{caption}}}", r"\smallskip\small"]
        lines.append(r"\setlength{\tabcolsep}{4pt}")
        lines.append(r"\begin{tabularx}{\linewidth}{@{}>{\raggedright\arraybackslash}Xrrcrr@{}}")
        lines += [r"\toprule", rf"{heading} & $n$ & mean & 95\% interval & $A$ & $p$ \\"]
        for verdict in page:
            name = rf"\textit{{{latex_text(verdict.task)}}}"
            task = r"\multicolumn{6}{@{}p{\linewidth}@{}}{" + name + r"} \\"
            lines += [r"\midrule", task, *(_latex_row(verdict, s, looks) for s in verdict.samples)]
        lines += [r"\bottomrule", r"\end{tabularx}"]
        lines += [
            rf"\par\smallskip{{\footnotesize {latex_text(' '.join([f'{v.task}:', *v.notes]))}\par}}"
            for v in page
            if v.notes
        ]
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"
