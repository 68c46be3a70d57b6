"""Figures and tables for a paper."""

import re
import shutil
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from evogym_physics import InputError
from evogym_search import figures
from evogym_search.cli.report import report
from evogym_search.config import parse_config
from evogym_search.files.figure_style import COLOURS
from evogym_search.files.figures import figure_stems, latex_text
from evogym_search.files.folder import load_settings, save_settings
from evogym_search.report import voxels
from evogym_search.report.archive_figure import archive_figure
from evogym_search.report.curve_figure import curve_figure
from evogym_search.report.curves import mean_curve
from evogym_search.report.grouping import compare
from evogym_search.report.runs import load_runs
from evogym_search.report.verdicts import across_tasks, verdicts
from run_helpers import rows
from search.test_report import ODD, write_run

STORED = Path(__file__).parents[1] / "released/07698f7/runs"


def write_group(folder, name, scores, task="Walker-v0", **config):
    """The champions' held-out rewards are `scores`."""
    for seed, score in enumerate(scores):
        place = folder / f"{len(list(folder.glob('*')))}"
        settings = {"task": {"id": task}, "choices": {"strategy": name}, "fitness": [0, 4 * score]}
        write_run(place, seed=seed, **settings | config)


def judged(folder, baseline=None):
    return verdicts(compare(load_runs([folder])), "held_out", baseline)


def texts_of(ax):
    return [text.get_text() for text in ax.texts]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    sweep, out = tmp_path_factory.mktemp("sweep"), tmp_path_factory.mktemp("figures")
    write_group(sweep, "ga", [6, 7, 8, 9, 10])
    write_group(sweep, ODD, [1, 2, 3, 4, 5])
    write_group(sweep, "few", [0, 7.5])
    assert report([str(sweep), "--figures", str(out), "--against", "episodes"]) == 0
    return sweep, out


def test_each_figure_is_a_column_wide_with_its_data_beside_it(paper):
    _, out = paper
    stems = {path.stem for path in out.glob("*.pdf")}
    assert {"Walker-v0_best_fitness_by_episodes", "Walker-v0_scores"} < stems
    for stem in stems:
        pdf = (out / f"{stem}.pdf").read_bytes()
        width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]
        assert float(width) / 72 * 25.4 == pytest.approx(85)
        assert b"/Type3" not in pdf
        assert rows(out / f"{stem}.csv")
    last = rows(out / "Walker-v0_best_fitness_by_episodes.csv")[-1]
    assert [last[key] for key in ("group", "episodes", "mean")] == ["strategy=ga", "16", "32"]
    assert 24 < float(last["lower"]) < 32 < float(last["upper"]) < 40


def test_the_table_has_a_p_value_only_where_there_are_seeds_enough(paper):
    odd, few, ga = rows(paper[1] / "groups.csv")
    assert (ga["mean"], ga["against"], odd["against"], odd["superiority"]) == (
        "8",
        "",
        "strategy=ga",
        "0",
    )
    assert float(odd["corrected_p"]) == pytest.approx(2 / 252)
    assert (few["p"], few["corrected_p"], few["lower"], few["superiority"]) == ("", "", "", "0.2")
    latex = (paper[1] / "groups.tex").read_text()
    assert r"few & 2 & $3.75$ & -- & $0.20$ & -- \\" in latex
    assert "too few seeds (2, where a test needs 5)" in latex


def test_users_text_stays_text(paper):
    _, out = paper
    for stem in "Walker-v0_best_fitness_by_episodes", "Walker-v0_scores":
        texts = ElementTree.parse(out / f"{stem}.svg").getroot().itertext()
        assert any(text.startswith(ODD) for text in texts)
    escaped = r"=\allowbreak{}1+1 \textless{}b\textgreater{}\$\textbackslash{}frac\{\$\& & 5 &"
    assert escaped in (out / "groups.tex").read_text()
    assert latex_text("[é--中\n%") == r"{[}é-{}-\textless{}U+4E2D\textgreater{} \%"
    assert figure_stems(["../a b", "A/B", "a_b"]) == ["a_b", "A_B_2", "a_b_3"]


def test_nothing_is_overwritten_unasked(paper, tmp_path):
    (tmp_path / "groups.tex").write_text("mine")
    with pytest.raises(InputError, match=r"groups\.tex.*--force"):
        report([str(paper[0]), "--figures", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with pytest.raises(InputError, match=r"both need .*pairs\.csv"):
        report([str(paper[0]), "--figures", str(tmp_path), "-o", str(tmp_path / "pairs.html")])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--metric best_fitnes", "Did you mean best_fitness"),
        ("--against step", "Did you mean steps"),
        ("--score heldout", "Did you mean held_out"),
        ("--baseline strategy=gaa", "Did you mean strategy=ga"),
        ("--width 8.5", "millimetres"),
    ],
)
def test_a_name_that_does_not_exist_is_refused_with_the_nearest(
    paper, tmp_path, arguments, message
):
    with pytest.raises(InputError, match=message):
        report([str(paper[0]), "--figures", str(tmp_path), *arguments.split()])


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        ({"fitness": [0, 1, 2]}, "unequal budgets (16 against 24 episodes)"),
        ({"stopped_by": "max_minutes"}, "unequal budgets (stopped by generations and max_minutes)"),
        ({"stopped_by": "max_episodes"}, ""),
    ],
)
def test_unequal_budgets_get_no_p_value(tmp_path, change, objection):
    write_group(tmp_path, "a", range(5))
    write_group(tmp_path, "b", range(5), **change)
    (pair,) = judged(tmp_path)[0].pairs
    assert (pair.objection, np.isnan(pair.p), np.isnan(pair.corrected_p)) == (
        objection,
        *[bool(objection)] * 2,
    )


def test_a_repeated_seed_and_an_unfinished_run_are_no_evidence(tmp_path):
    write_group(tmp_path, "a", [50] * 5, stopped_by=None)
    write_group(tmp_path, "a", [1, 2, 3])
    write_group(tmp_path, "a", [1, 2, 3])
    (verdict,) = judged(tmp_path)
    assert verdict.samples[0].scores.tolist() == [1, 2, 3]
    assert [note.split(": ")[1] for note in verdict.notes] == [
        "5 runs (not finished).",
        "3 runs (a repeated seed).",
    ]


def test_a_baseline_makes_the_correction_smaller(tmp_path):
    for place, name in enumerate("abc"):
        write_group(tmp_path, name, range(5 * place, 5 * place + 5))
    for baseline, count in (None, 3), ("a", 2):
        p_values = [pair.corrected_p for pair in judged(tmp_path, baseline)[0].pairs]
        np.testing.assert_allclose(p_values, [count * 2 / 252] * count)


def test_across_tasks_each_task_counts_alike(tmp_path):
    write_group(tmp_path, "a", [0, 1, 2, 3])
    write_group(tmp_path, "b", [4, 6, 8, 10])
    write_group(tmp_path, "a", [-100, 400, 500, 600], "Jumper-v0")
    write_group(tmp_path, "b", [0, 100, 700, 900], "Jumper-v0")
    write_group(tmp_path, "c", [5000], "Jumper-v0")
    overall, notes = across_tasks(judged(tmp_path))
    means = [each.interquartile_mean.value for each in overall]
    np.testing.assert_allclose(means, [(0.1 + 0.2 + 0.3 + 0.5) / 4, (0.4 + 0.6 + 0.8 + 0.8) / 4])
    assert notes == ["Left out: strategy=c, which lacks some tasks."]
    lines = [
        line for line in figures.performance_profiles(tmp_path).lines if line.get_label() == "b"
    ]
    assert lines[0].get_ydata()[[0, 50, 100]].tolist() == [1, 5 / 8, 0]
    with pytest.raises(InputError, match="Give task="):
        figures.curves(tmp_path)


def test_a_mean_waits_for_every_run_and_only_the_best_outlasts_a_run(tmp_path):
    write_run(tmp_path / "0", [-np.inf, 10], "target_reward")
    write_run(tmp_path / "1", [0, 2, 4, 6])
    runs = load_runs([tmp_path])
    np.testing.assert_equal(mean_curve(runs, "best_fitness", "episodes").centre, [np.nan, 6, 7, 8])
    np.testing.assert_equal(mean_curve(runs, "seconds", "episodes").cost, [8, 16])


def test_a_figure_goes_onto_a_users_axes_with_a_marker_for_each_group(paper):
    ax = Figure().subplots()
    assert figures.curves(paper[0], "best_reward", "minutes", ax=ax) is ax
    lines = {line.get_label(): line for line in ax.lines}
    np.testing.assert_allclose(lines["ga"].get_xydata(), [[1.5 / 60, 0], [2.5 / 60, 16]])
    assert len({line.get_marker() for line in lines.values()}) == 3
    ax.figure.draw_without_rendering()  # which would fail if a name were taken for a formula


def test_a_released_run_has_its_map_its_ancestry_and_its_best_bodies():
    run = STORED / "map_elites"
    ax = figures.elite_map(run)
    places = {text.get_text(): text.get_position() for text in ax.texts}
    for elite in rows(run / "archive.csv"):  # a cell is 25/8 voxels wide
        values = float(elite["value:actuators"]), float(elite["value:passive"])
        assert abs(np.add(places[elite["id"]], (0, 0.365 * 25 / 8)) - values).max() <= 25 / 16
    assert set(np.diff(ax.get_xticks())) == {5}

    robots, line = rows(run / "individuals.csv"), [22]
    while parents := robots[line[-1]]["parents"]:
        line.append(int(parents))
    drawn = [
        int(text.split()[0][1:]) for text in texts_of(figures.ancestry(run, 22)) if text[0] == "#"
    ]
    assert drawn == line[::-1]
    best = max(robots[8:16], key=lambda robot: float(robot["fitness"]))
    assert texts_of(figures.generations(run))[3].startswith(f"#{best['id']}\n")


def test_a_front_is_drawn_in_order_and_a_run_without_a_log_says_what_it_lacks(tmp_path):
    run = shutil.copytree(STORED / "afpo", tmp_path / "run")
    (run / "individuals.csv").unlink()
    with pytest.raises(InputError, match="log_individuals=true"):
        figures.ancestry(run)
    with pytest.raises(InputError, match="strategy=nsga2"):
        figures.pareto_front(run)
    (run / "front.csv").write_text("id,objective_0,objective_1,body\n7,2,-5,|34|\n9,1,-3,|30|\n")
    ax = figures.pareto_front(run)
    assert ax.lines[-1].get_xydata().tolist() == [[1, -3], [2, -5]]
    assert [inset.get_title() for inset in ax.child_axes] == ["#9", "#7"]


def test_a_released_run_is_in_one_group_with_the_same_run_as_it_is_saved_today(tmp_path):
    settings = asdict(parse_config(load_settings(STORED / "afpo/config.yaml"), {"seed": 99}))
    save_settings(tmp_path / "config.yaml", settings)
    (comparison,) = compare(load_runs([STORED / "afpo", tmp_path]))
    assert [len(group.runs) for group in comparison.groups] == [2]


def test_the_released_functions_still_draw():
    (comparison,) = compare(load_runs([STORED / "map_elites"]))
    svg = curve_figure(comparison, "episodes", ["another", "all runs"])
    assert COLOURS[1].lower().encode() in svg
    assert COLOURS[0].lower().encode() not in svg
    archive = comparison.runs[0].archive
    assert "actuators" in ElementTree.fromstring(archive_figure(archive)).itertext()
    assert voxels.body_grid("|03|14|").tolist() == [[0, 3], [1, 4]]
