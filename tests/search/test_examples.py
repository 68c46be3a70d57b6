"""The scripts in examples/, at a small size."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from run_helpers import SMALL, rows, summary

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(cli, capsys, monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_pyribs_fills_its_archive(example, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    out = example("pyribs_loop.py", "--generations=3", "--steps=40")
    elites = list(map(int, re.findall(r"(\d+) elites", out)))
    assert len(elites) == 3
    assert elites[0] < elites[-1]


def test_a_users_own_evosax_loop_finds_bodies_that_walk(example):
    out = example("own_evosax_loop.py", "--population=32", "--generations=12", "--steps=20")
    medians = list(map(float, re.findall(r"median (\S+),", out)))
    assert medians[-1] > max(medians[0], 0)


def test_the_controller_table_has_a_row_for_each_body(example):
    out = example("controller_table.py", "--bodies=6", "--rounds=1", "--steps=40", "--run-dir=out")
    table = rows("out/controllers.csv")
    assert len({row["body"] for row in table}) == 6
    assert f"best {max(float(row['fitness']) for row in table):.2f}" in out


def test_one_brain_moves_all_four_bodies_forward(example):
    out = example("one_brain.py", "--generations=4", "--steps=40")
    assert [float(line.split()[1]) > 0 for line in out.splitlines()] == [True] * 4


def test_changing_terrain_compiles_only_at_first(example):
    out = example("changing_terrain.py", "--generations=5", "--steps=40")
    assert re.search(r"Compilations: [1-9]\d* until the end of generation 1, then 0\.", out)


def test_the_champions_line_goes_back_to_the_first_generation(cli, example):
    assert cli(*SMALL, "generations=8", "run_dir=run").code == 0
    champion = summary("run")["champion"]["id"]
    line = [
        row.split()
        for row in example("lineage.py", "run/individuals.csv", f"--id={champion}").splitlines()
    ]
    assert (line[0][0], line[0][2], int(line[-1][1])) == ("0", "random", champion)
    assert len(line) > 2
