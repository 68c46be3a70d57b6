import base64
import csv
import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image

from evogym_physics import InputError
from evogym_search.cli.report import report
from evogym_search.files.elites import read_archive
from evogym_search.files.fitness_plot import plot_fitness
from evogym_search.files.metrics import read_metrics
from evogym_search.report import animations
from evogym_search.report.archive_figure import mosaic
from evogym_search.report.curves import fitness_curve
from evogym_search.report.grouping import compare
from evogym_search.report.runs import load_runs
from evogym_search.report.voxels import COLOURS

HEADER = "generation,episodes,env_steps,seconds,best_fitness,mean_fitness,best_reward,best_body"
ARCHIVE = """bin:a,value:a,bin:b,value:b,bin:c,value:c,id,fitness,reward,body
0,0.1,0,5,0,1,7,1.0,1.0,|1|
0,0.2,0,6,1,2,8,3.0,3.0,|3|
2,0.9,1,9,0,1,9,2.0,2.0,|4|
"""
ODD = "=1+1 <b>$\\frac{$&"


def write_run(folder, fitness=(1, 2), stopped_by="generations", bodies=None, **config):
    """Its reward is half its fitness, and its held-out reward a quarter."""
    folder.mkdir(parents=True)
    config = {"format_version": 1, "task": {"id": "Walker-v0"}, "seed": 0} | config
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    if not fitness:
        return folder
    rows = [
        f"{n},{8 * (n + 1)},{80 * (n + 1)},{n + 1.5},{f},nan,{f / 2},{body}"
        for n, (f, body) in enumerate(zip(fitness, bodies or ["|33|"] * len(fitness), strict=True))
    ]
    (folder / "metrics.csv").write_text("\n".join([HEADER, *rows, ""]))
    if stopped_by:
        best, count = fitness[-1], len(fitness)
        held_out = {"episodes": 16, "mean": best / 4, "std": 0.5, "worst": 0, "refused": 1}
        champion = {"reward": best / 2, "fitness": best, "body": [[3, 3]], "held_out": held_out}
        summary = {"format_version": 1, "stopped_by": stopped_by, "champion": champion}
        summary |= {"generations": count, "episodes": 8 * count, "env_steps": 80, "seconds": 3}
        (folder / "summary.json").write_text(json.dumps(summary))
        Image.new("P", (4, 4)).save(folder / "champion.gif")
    return folder


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]

    def images(self, kind):
        urls = [url for url in self.values("src") if url.startswith(f"data:image/{kind}")]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def labels(folder):
    return {
        each.task: {group.label: len(group.runs) for group in each.groups}
        for each in compare(load_runs([folder]))
    }


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    shared = {"task": {"id": ODD}, "choices": {"strategy": "ga"}}
    for seed, best in enumerate([4, 8, 24]):
        write_run(folder / str(seed), [-1, best], seed=seed, **shared)
    write_run(folder / "killed", [1, 2, 90], None, ["", "|34|", "|43|"], seed=3, **shared)
    write_run(folder / "waiting", [], seed=4, **shared)
    (write_run(folder / "failed", [], seed=5, **shared) / "error.txt").write_text("no <memory>")
    (write_run(folder / "damaged") / "config.yaml").write_text("seed: [")
    write_run(folder / ".hidden", **shared)
    elites = write_run(folder / "deep" / "@x", **shared | {"choices": {"strategy": ODD}})
    (elites / "archive.csv").write_text(ARCHIVE.replace(":a", f":{ODD}"))
    assert report([str(folder)]) == 0
    return SimpleNamespace(
        page=Page(folder / "report.html"),
        rows=read_csv(folder / "report.csv"),
        scores={row["run"]: row for row in read_csv(folder / "report_scores.csv")},
    )


def test_every_run_is_listed_with_its_state_and_reason(sweep):
    assert {run: row["state"] for run, row in sweep.scores.items()} == {
        **dict.fromkeys(["0", "1", "2", "deep/@x"], "finished"),
        **{"killed": "unfinished", "waiting": "not started"},
        **{"failed": "failed", "damaged": "unreadable"},
    }
    assert "no <memory>" in sweep.page.texts
    assert any("config.yaml is not plain, valid YAML" in text for text in sweep.page.texts)


def test_a_groups_scores_are_over_its_finished_runs(sweep):
    row = sweep.page.texts[sweep.page.texts.index("3 of 6") :][:7]
    assert row == [
        "3 of 6",
        "4.000",
        "3.000 to 8.000",
        "6.000",
        "± 5.292",
        "2.000",
        "1.500 to 4.000",
    ]
    assert [sweep.scores["1"][key] for key in ("reward", "held_out_mean")] == ["4", "2"]
    assert [sweep.scores["killed"][key] for key in ("reward", "held_out_mean")] == ["45", ""]


def test_the_csv_has_a_row_for_each_generation_of_each_run(sweep):
    rows = [row for row in sweep.rows if row["run"] == "1"]
    assert len(sweep.rows) == 11
    assert [
        (row["strategy"], row["seed"], row["episodes"], row["best_fitness"]) for row in rows
    ] == [
        ("ga", "1", "8", "-1"),
        ("ga", "1", "16", "8"),
    ]


def test_the_page_holds_its_pictures_and_refers_to_nothing_outside(sweep):
    assert len(sweep.page.images("svg")) == 3 + 1
    assert len(sweep.page.images("gif")) == 4
    links = sweep.page.values("src") + sweep.page.values("href")
    assert all(link.startswith(("data:", "#")) for link in links)
    assert sweep.page.values("aria-label").count("|43|") == 2  # as the still, and in the history
    assert any(text.startswith("The best body changed 1 time.") for text in sweep.page.texts)


def test_users_text_stays_text(sweep):
    assert ODD in sweep.page.texts
    for svg in sweep.page.images("svg"):
        assert ODD in ElementTree.fromstring(svg).itertext()
    assert sweep.scores["deep/@x"]["task"] == sweep.scores["deep/@x"]["strategy"] == f"'{ODD}"


def test_groups_name_a_choice_and_not_what_follows_from_it_or_from_the_task(tmp_path):
    strategies = [("ga", {"tournament": 2}), ("ga", {"tournament": 3}), ("es", {"sigma": 0.1})]
    for task, controller in [("Walker-v0", "oscillator"), ("Carrier-v0", "mlp")]:
        for index, (name, settings) in enumerate(strategies * 2):
            write_run(
                tmp_path / task / str(index),
                [],
                task={"id": task},
                code_sha256={"mine.py": index},
                choices={"strategy": name, "controller": controller},
                strategy=settings,
                controller={"_target_": controller},
                physics={"gravity": 110.0 if index else 110},
                **{"seed": index, "run_dir": index, "render": {"width": index}},
            )
    groups = ["strategy=es", *(f"strategy=ga, strategy.tournament={n}" for n in (2, 3))]
    assert labels(tmp_path) == dict.fromkeys(["Carrier-v0", "Walker-v0"], dict.fromkeys(groups, 2))


def test_a_protocol_stands_for_its_settings_and_another_terrain_is_another_task(tmp_path):
    write_run(tmp_path / "0", [], choices={"protocol": "a"}, population=8)
    write_run(tmp_path / "1", [], choices={"protocol": "b"}, population=25)
    write_run(tmp_path / "2", [], choices={"protocol": "b"}, population=25, world="hill.json")
    assert labels(tmp_path) == {
        "Walker-v0": {"protocol=a": 1, "protocol=b": 1},
        "Walker-v0 (world=hill.json)": {"protocol=b": 1},
    }


def test_a_finished_run_keeps_its_score_and_an_unfinished_one_drops_out(tmp_path):
    write_run(tmp_path / "0", [-np.inf, 10], "target_reward")
    write_run(tmp_path / "1", [-np.inf, 1, 2], None)
    write_run(tmp_path / "2", [0, 3, 4, 6])
    curve = fitness_curve(load_runs([tmp_path]), "episodes")
    np.testing.assert_equal(curve.cost, [8, 16, 24, 32])
    np.testing.assert_equal(curve.median, [np.nan, 3, 4, 8])
    np.testing.assert_equal([curve.lower[1], curve.upper[1]], [2, 6.5])
    np.testing.assert_equal(curve.is_complete, [True, True, True, False])


def test_a_long_run_is_drawn_with_few_points_up_to_its_last(tmp_path):
    curve = fitness_curve(load_runs([write_run(tmp_path / "0", range(10_000))]), "env_steps")
    assert len(curve.cost) < 500
    assert (curve.cost[-1], curve.median[-1]) == (800_000, 9999)


def test_a_resumed_run_ignores_its_earlier_summary_and_gif(tmp_path):
    with (write_run(tmp_path / "0") / "metrics.csv").open("a") as stream:
        stream.write("2,24,240,4,7,1,6,|44|\n")
    (run,) = load_runs([tmp_path, tmp_path / "0"])
    assert (run.state, run.scores.reward, run.scores.body) == ("unfinished", 6, "|44|")
    assert not animations.champion_gifs(compare([run])[0].groups)


def test_a_last_row_that_is_cut_anywhere_is_left_out(tmp_path):
    path = write_run(tmp_path / "0") / "metrics.csv"
    whole, row = path.read_text(), "2,24,240,4,1e-05,1,6,|44|"
    for length in range(len(row) + 1):
        path.write_text(whole + row[:length])
        assert list(read_metrics(path)["best_fitness"]) == [1, 2]
    assert len(read_metrics(path, whole_rows=3)["generation"]) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metrics_that_a_spreadsheet_saved_read_the_same(tmp_path, encoding):
    path = write_run(tmp_path / "0") / "metrics.csv"
    expected, (header, *rows) = read_metrics(path), path.read_text().splitlines()
    text = "\r\n".join(["My run", header, *reversed(rows), ",,,", ""])
    path.write_bytes(text.replace(",", ";").replace(".", ",").encode(encoding))
    np.testing.assert_equal(read_metrics(path), expected)


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("metrics.csv", "2.5", "#REF!", "metrics.csv, line 3: seconds is '#REF!'"),
        ("metrics.csv", ",160,", ",160.000,", "without separators"),
        ("metrics.csv", "1,16,", "1,4,", "not a running total"),
        ("metrics.csv", "|33|", "|3|33|", "line 2: best_body"),
        ("metrics.csv", ",nan", "", "line 2: 7 values under 8 columns"),
        ("summary.json", '"reward": 1.0', '"reward": "1"', "reward is '1', which is not a number"),
        ("summary.json", '"format_version": 1', '"format_version": 2', "Upgrade"),
        ("archive.csv", "value:b", "b", "bin:NAME and value:NAME"),
    ],
)
def test_a_damaged_file_is_named_and_the_rest_of_the_run_is_kept(tmp_path, name, old, new, problem):
    folder = write_run(tmp_path / "0")
    (folder / "archive.csv").write_text(ARCHIVE)
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    (run,) = load_runs([folder])
    assert [problem in found for found in run.problems] == [True]
    assert run.scores.reward == 1


def test_the_map_shows_the_fittest_body_over_further_descriptors(tmp_path):
    (tmp_path / "archive.csv").write_text(ARCHIVE)
    archive = read_archive(tmp_path / "archive.csv")
    image, side = mosaic(archive, np.zeros((2, 3), np.uint8))
    centres = image[side // 2 :: side, side // 2 :: side]
    assert centres.shape == (2, 3, 3)
    assert (tuple(centres[1, 0]), tuple(centres[0, 2])) == (COLOURS[3], COLOURS[4])


def test_gifs_go_to_each_groups_fittest_run_first(tmp_path, monkeypatch):
    for index, (population, best) in enumerate([(8, 5), (8, 6), (16, 1), (16, 2)]):
        gif = write_run(tmp_path / str(index), [best], population=population) / "champion.gif"
    monkeypatch.setattr(animations, "MOST_BYTES", 2 * gif.stat().st_size)
    gif.write_bytes(gif.read_bytes()[:-3])
    runs = load_runs([tmp_path])
    assert [run.name for run in animations.champion_gifs(compare(runs)[0].groups)] == ["1", "0"]
    assert "champion.gif is damaged" in runs[3].problems[0]


def test_a_run_of_the_first_format_opens_and_its_missing_gif_is_drawn(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("run_version_1"), tmp_path / "old")
    champion = SimpleNamespace(render=Image.new("P", (4, 4)).save)  # the real one compiles
    monkeypatch.setattr(animations, "load_champion", lambda path: champion)
    (run,) = load_runs([folder])
    assert (run.state, run.problems) == ("finished", [])
    assert (
        run.scores.reward
        == json.loads((run.folder / "summary.json").read_text())["champion"]["reward"]
    )
    assert animations.champion_gifs(compare([run])[0].groups)[run].startswith(b"GIF")


def test_a_champion_that_cannot_be_replayed_costs_only_its_gif(tmp_path, monkeypatch):
    def render(path):
        raise RuntimeError("out of memory")

    folder = write_run(tmp_path / "0")
    (folder / "champion.gif").rename(folder / "champion.npz")
    monkeypatch.setattr(animations, "load_champion", lambda path: SimpleNamespace(render=render))
    (run,) = load_runs([folder])
    assert not animations.champion_gifs(compare([run])[0].groups)
    assert run.problems == ["champion.npz cannot be replayed: out of memory"]


@pytest.mark.parametrize("name", ["report.html", "report.csv", "report_scores.csv"])
def test_it_replaces_its_own_files_and_others_only_by_force(tmp_path, name):
    folder = write_run(tmp_path / "0", [])
    (folder / name).write_text("mine")
    with pytest.raises(InputError, match="--force"):
        report([str(folder)])
    assert [path.read_text() for path in folder.glob("report*")] == ["mine"]
    assert report([str(folder), "--force"]) == report([str(folder)]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "does not exist"),
        ("empty", "no run in or below"),
        ("run/config.yaml", "is not a folder"),
        ("newer", "format version 2.*Upgrade"),
        ("run -o figure.pdf", "ends in .html"),
        ("run -o run/metrics.html --force", "belongs to the run"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run", [])
    write_run(tmp_path / "newer", format_version=2)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        report(arguments.split())


def test_a_runs_own_plot_takes_any_title_and_failed_generations(tmp_path):
    png = io.BytesIO()
    plot_fitness(write_run(tmp_path / "0", [-np.inf, 1, 2]) / "metrics.csv", ODD, png)
    assert (0, 114, 178) in {rgb for _, rgb in Image.open(png).convert("RGB").getcolors(10**5)}
