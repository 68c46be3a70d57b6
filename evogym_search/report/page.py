"""The report's page. It holds no script, and refers to nothing outside itself."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from evogym_search.report import score_tables
from evogym_search.report.animations import champion_gifs
from evogym_search.report.cards import run_card, voxel_key
from evogym_search.report.curve_figure import COST_NAMES, COSTS, curve_plot, profile_plot
from evogym_search.report.grouping import Comparison
from evogym_search.report.markup import Html, joined, savable_figure, table, tag
from evogym_search.report.plots import Looks
from evogym_search.report.runs import Run, State
from evogym_search.report.score_figures import interquartile_plot
from evogym_search.report.verdicts import SCORES, Verdict, across_tasks, choose_score, verdicts
from evogym_search.text import counted

PAGE_START = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="generator" content="evogym-search report">'
)

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_CURVES_NOTE = (
    "Lines are medians over seeds, and bands span the quartiles. A run that met its budget keeps"
    " its final fitness. A line is dashed, over the remaining runs, from where an unfinished run"
    " ends. Diversity is a mean, with a 95% bootstrap interval."
)
_SCORES_NOTE = (
    "Reward is the champion's return as EvoGym counts it. Held-out is its mean over episodes that"
    " the search never saw. Fitness is what the search ranked by. A group's scores are over its"
    " finished runs."
)
_TESTS_NOTE = (
    "Means have a 95% bootstrap interval over seeds. A is the probability that a run beats one of"
    " the best group, and p is from a two-sided Mann–Whitney test, with Holm's correction over all"
    " pairs of groups."
)
_OVERALL_NOTE = (
    "On each task, the worst run scores 0 and the best 1. Intervals are 95%, from resampling the"
    " seeds of each task."
)
_MOST_OPEN_ROWS = 12
_FIGURE_WIDTH = 3.6  # inches


def tally(runs: Sequence[Run]) -> str:
    states = Counter(run.state for run in runs)
    parts = [f"{states[state]} {state}" for state in State if states[state]]
    return f"{counted(len(runs), 'run')}: {', '.join(parts)}"


def _folded(summary: str, content: Html, is_open: bool) -> Html:
    return tag("details", tag("summary", summary), content, **({"open": ""} if is_open else {}))


def _attention(runs: Sequence[Run]) -> Html:
    reasons = {
        State.NOT_STARTED: "It has logged no generation.",
        State.UNFINISHED: "It is still going, or was killed.",
        State.INTERRUPTED: "It was stopped before it met a budget.",
    }
    rows = [
        [
            run.name,
            tag("mark", run.state),
            tag("div.reason", "\n".join(run.problems) or reasons[run.state]),
        ]
        for run in runs
        if run.problems or run.state is not State.FINISHED
    ]
    if not rows:
        return Html()
    content = table(["Run", "State", "Reason"], rows, text_columns=3)
    summary = f"{counted(len(rows), 'run')} to look at"
    return _folded(summary, content, len(rows) <= _MOST_OPEN_ROWS)


def _curves(comparison: Comparison, looks: Looks) -> Html:
    wanted = [(cost, None) for cost in COSTS]
    figures = [
        savable_figure(
            plot.svg(), f"{comparison.task}: {metric or 'fitness'} against {COST_NAMES[cost]}"
        )
        for cost, metric in [*wanted, ("env_steps", "body_diversity")]
        if (plot := curve_plot(comparison, looks, _FIGURE_WIDTH, cost, metric))
    ]
    if not figures:
        return tag("p.note", "There is no curve to draw: too few runs have logged a fitness.")
    return joined([tag("div.curves", *figures), tag("p.note", _CURVES_NOTE)])


def _tests(verdict: Verdict, score: str) -> Html:
    if not verdict.pairs:
        return Html()
    note = tag("p.note", " ".join([_TESTS_NOTE, *verdict.notes]))
    return joined([tag("h3", "Comparison"), score_tables.verdict_table(verdict, score), note])


def _overall(by_task: Sequence[Verdict], looks: Looks, score: str) -> Html:
    overall, notes = across_tasks(by_task)
    if len(overall) < 2:
        return Html()
    plots = {"interquartile mean": interquartile_plot, "performance profiles": profile_plot}
    figures = (
        savable_figure(plot(overall, looks, _FIGURE_WIDTH, score).svg(), name)
        for name, plot in plots.items()
    )
    note = tag("p.note", " ".join([_OVERALL_NOTE, *notes]))
    return tag("section", tag("h2", "Across tasks"), tag("div.curves", *figures), note)


def _section(comparison: Comparison, looks: Looks, tests: Html, gifs: dict[Run, bytes]) -> Html:
    groups = comparison.groups
    runs = len(comparison.runs)
    parts = [
        tag("h2", comparison.task),
        _curves(comparison, looks),
        tag("h3", "Final scores"),
        score_tables.group_table(comparison),
        tag("p.note", _SCORES_NOTE),
        tests,
        _folded("Each run", score_tables.run_table(comparison), runs <= _MOST_OPEN_ROWS),
    ]
    if len(groups) > 1:
        settings = score_tables.settings_table(comparison)
        parts.append(_folded("Every setting that differs", settings, is_open=False))
    cards: list[Html] = []
    for group in groups:
        shown = [run for run in group.runs if run.scores.body or run.archive]
        if shown and len(groups) > 1:
            cards.append(tag("h4", group.label))
        for place, run in enumerate(sorted(shown, key=lambda run: run.rank)):
            cards.append(run_card(run, gifs.get(run), is_open=place == 0))
    if cards:
        parts += [tag("h3", "Champions and their bodies, fittest first"), voxel_key(), *cards]
    return joined(parts)


def report_page(title: str, runs: Sequence[Run], comparisons: Sequence[Comparison]) -> str:
    groups = [group for comparison in comparisons for group in comparison.groups]
    looks, score = Looks(groups), choose_score(comparisons, None)
    by_task, score_name = verdicts(comparisons, score), SCORES[score][1]
    tests = [_tests(verdict, score_name) for verdict in by_task]
    gifs = champion_gifs(groups)
    links = [tag("a", each.task, href=f"#task-{index}") for index, each in enumerate(comparisons)]
    head = [
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(files(__package__).joinpath("page.css").read_text(encoding="utf-8"))),
    ]
    body = tag(
        "body",
        tag("h1", title),
        tag("p", f"{tally(runs)}."),
        tag("nav", *links) if len(links) > 1 else "",
        _attention(runs),
        _overall(by_task, looks, score_name),
        *(
            tag("section", _section(comparison, looks, tests[index], gifs), id=f"task-{index}")
            for index, comparison in enumerate(comparisons)
        ),
    )
    return f"{PAGE_START}{joined(head)}</head>{body}</html>\n"
