"""Run folders that have lost a part of a file, and the files that are too large or ambiguous."""

import io
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.cli import process
from evogym_search.files.checkpoints import write_checkpoint
from evogym_search.files.losses import lost_rows
from evogym_search.files.policies import read_sb3
from evogym_search.files.rewinding import rewind_logs
from evogym_search.files.sources import read_sources
from evogym_search.report.lineage import ancestry
from run_helpers import SMALL, rows

CHECKOUT = Path(__file__).parents[2]
STORED = CHECKOUT / "tests/released/07698f7"
BODY = [[0, 3, 3, 3, 0], [1, 2, 4, 2, 1], [4, 0, 0, 0, 4], [3, 0, 0, 1, 3], [3, 0, 0, 0, 3]]


@pytest.fixture
def run(tmp_path):
    """Three generations of eight."""
    return Path(shutil.copytree(STORED / "runs/afpo", tmp_path / "run"))


def cut(path, end):
    path.write_bytes(path.read_bytes()[:end])


def test_a_sample_of_damaged_files_is_restored_or_named(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    monkeypatch.chdir(tmp_path)
    import damage_files

    damage_files.make("search")
    expected = {
        "resume": {
            ("archive.csv", "cut to 40%"): "whole",
            ("population.npz", "removed"): "whole",
            ("champion.gif", "cut to 40%"): "whole",
            ("metrics.csv", "cut to 22 bytes"): "named",
            ("config.yaml", "cut to 40%"): "named",
        },
        "export all": {
            ("individuals.csv", "cut to 40%"): "named",
            ("individuals.csv", "cut by 3 bytes"): "named",
            ("champion.npz", "removed"): "named",
            ("summary.json", "emptied"): "whole",
        },
    }
    for command, cases in expected.items():
        verdicts = [verdict for verdict, _ in damage_files.trials(command, list(cases))]
        assert dict(zip(cases, verdicts, strict=True)) == cases


@pytest.mark.skipif(sys.platform != "linux", reason="its caps on time and memory need Linux")
def test_mutated_files_give_only_our_own_errors():
    command = sys.executable, CHECKOUT / "scripts/fuzz_readers.py", "--rounds", "8"
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("name", "each"), [("metrics.csv", 1), ("individuals.csv", 8)])
def test_a_resume_says_which_rows_a_cut_log_lacks(run, caplog, name, each):
    before, lines = rows(run / name), (run / name).read_bytes().splitlines(keepends=True)
    cut(run / name, len(b"".join(lines[: 1 + each])) + 9)
    rewind_logs(run, 3)
    assert rows(run / name) == before[:each]
    assert f"{name} lacks {2 * each} of the {3 * each} rows" in caplog.text
    assert "Generations with no row: 2, from 1 to 2." in caplog.text


def test_a_log_cut_inside_its_header_starts_again_with_every_column(cli, run, caplog):
    columns = set(rows(run / "individuals.csv")[0])
    cut(run / "individuals.csv", 22)
    assert cli("resume", run, "generations=4").code == 0
    assert "individuals.csv is missing, with the 24 rows" in caplog.text
    assert [set(row) >= columns for row in rows(run / "individuals.csv")] == [True] * 8
    assert "individuals.csv lacks 24 of the 32 rows" in cli("export", run, "--generations").err


def test_a_checkpoint_knows_how_many_points_the_learning_curves_had(run, caplog):
    with np.load(run / "checkpoints/generation_0000000003.npz") as saved:
        content = dict(saved)
    (run / "learning.csv").write_text("id,generation\n0,0\n1,2\n2,2\n")
    write_checkpoint(run, 3, content)
    rewind_logs(run, 3)
    assert not caplog.text
    (run / "learning.csv").write_text("id,generation\n0,0\n1,2\n")
    rewind_logs(run, 3)
    assert "learning.csv lacks 1 of the 3 rows" in caplog.text


def test_an_edited_row_is_never_dropped_from_a_log(run):
    path = run / "metrics.csv"
    path.write_text(edited := path.read_text().replace("\n1,", "\n1.0,"))
    with pytest.raises(ep.InputError, match=r"metrics\.csv, line 3 is not as the run wrote it"):
        rewind_logs(run, 3)
    assert path.read_text() == edited


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        ("a,b\n1,2\n3,456", True),
        ("a;b\r\n1;2\r\n3;4", True),
        ("a,b\r1,2\r3,456\r", True),
        ("a,b\n1,2\n3,45", False),
        ("a,b\n1,2\n", False),
        ("", False),
    ],
)
def test_a_cut_table_is_told_from_one_that_was_saved_again(tmp_path, text, is_whole):
    tables = {"front.csv": {"rows": 2, "bytes": len("a,b\n1,2\n3,456\n")}}
    (tmp_path / "summary.json").write_text(json.dumps({"tables": tables}))
    (tmp_path / "front.csv").write_bytes(text.encode())
    assert (lost_rows(tmp_path / "front.csv") is None) == is_whole


@pytest.mark.parametrize("end", [20, 900, -20])
def test_settings_that_were_cut_are_not_filled_in_with_defaults(cli, run, end):
    lines = (run / "config.yaml").read_bytes()[:end].splitlines(keepends=True)
    (run / "config.yaml").write_bytes(b"".join(lines[:-1]))
    for command in "resume", "report":
        assert "config.yaml is cut short" in cli(command, run).err


def test_a_run_without_its_settings_is_named_so_when_started_again(cli, run):
    (run / "config.yaml").unlink()
    assert "holds a run without its config.yaml" in cli(*SMALL, f"run_dir={run}").err


def test_a_report_that_can_draw_nothing_names_the_file(cli, run):
    cut(run / "metrics.csv", 0)
    result = cli("report", run, "--figures", "out", "--metric", "best_fitness")
    assert (result.code, "metrics.csv lacks 3 of the 3 rows" in result.err) == (2, True)


def test_an_ancestry_names_the_inputs_that_it_lacks(tmp_path):
    run = Path(shutil.copytree(CHECKOUT / "tests/search/started_version_1", tmp_path / "run"))
    (run / "inputs.npz").unlink()
    with pytest.raises(ep.InputError, match=r"inputs\.npz does not exist"):
        ancestry(run)


def test_a_training_that_lacks_a_batch_says_so(tmp_path, caplog):
    folder = Path(shutil.copytree(STORED / "training", tmp_path / "trained"))
    es.load_population(folder)
    assert not caplog.text
    (folder / "controllers/batch_0000001.npz").unlink()
    assert len(es.load_population(folder).bodies) == 2
    assert "lacks a batch: it has 2 of the 3 bodies" in caplog.text


@pytest.mark.parametrize(("count", "height"), [(1, 5), (6, 5), (25, 5), (100, 5), (6, 4)])
def test_a_flattened_body_in_each_row_is_not_read_as_one_body(tmp_path, count, height):
    flat = np.tile(np.ravel(BODY[:height]), (count, 1))
    np.savetxt(tmp_path / "a.csv", flat, "%d", ",")
    np.save(tmp_path / "a.npy", flat)
    np.savez(tmp_path / "a.npz", flat)
    for path in tmp_path.iterdir():
        with pytest.raises(ep.InputError, match=f"{path.name} .* flattened {height}×5 body"):
            es.load_population(path)


@pytest.mark.parametrize("grid", [BODY, [np.ravel(BODY)] * 3])
def test_a_double_spaced_table_is_not_read_as_bodies_of_one_row(tmp_path, grid):
    text = io.StringIO()
    np.savetxt(text, grid, "%d", ",", newline="\r\r\n")
    (tmp_path / "a.csv").write_text(text.getvalue(), newline="")
    with pytest.raises(ep.InputError, match=r"a\.csv has a blank line after every row"):
        es.load_population(tmp_path / "a.csv")


def test_a_wide_body_is_one_body_where_it_cannot_be_taken_for_many(tmp_path):
    wide, path = np.full((3, 25), 3), tmp_path / "a.csv"
    np.savetxt(path, wide, "%d", ",")
    with pytest.raises(ep.InputError, match="is each a flattened body"):
        ep.load_body(path)
    path.write_text(str(wide.tolist()))
    assert ep.load_body(path).shape == (3, 25)
    for shape in (9, 9), (16, 16), (3, 10):
        np.savetxt(path, np.full(shape, 3), "%d", ",")
        assert es.load_population(path).bodies.shape == (1, *shape)


def test_a_sweeps_report_is_never_read_as_bodies(tmp_path):
    sweep = Path(shutil.copytree(STORED / "sweep", tmp_path / "sweep"))
    (sweep / "report.csv").write_text("3,3\n")
    assert [Path(source.path).name for source in read_sources(str(sweep), None)] == ["0", "1"]
    with pytest.raises(ep.InputError, match=r"is a sweep .* name a run"):
        es.load_population(sweep)


@pytest.fixture(scope="module")
def millions(tmp_path_factory):
    """12 million bodies in 1 MB."""
    path, header = tmp_path_factory.mktemp("large") / "many.npz", io.BytesIO()
    about = {"descr": "|i1", "fortran_order": False, "shape": (12 * 10**6, 5, 5)}
    np.lib.format.write_array_header_1_0(header, about)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("bodies.npy", "w") as stream,
    ):
        stream.writelines([header.getvalue(), *[b"\3" * 25 * 10**5] * 120])
    return path


@pytest.mark.parametrize("reader", [es.load_population, es.load_champion, ep.load_body, read_sb3])
def test_millions_of_bodies_are_refused_before_they_are_unpacked(millions, reader):
    tracemalloc.start()
    try:
        with pytest.raises(ep.InputError, match=r"many\.npz.* is too large"):
            reader(millions)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_bodies_are_counted_before_they_are_padded(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([[[3] * 64], [[3]] * 64] + [[[3]]] * 9000))
    with pytest.raises(ep.InputError, match=r"holds 9,002 bodies, and the limit .* is 8,192"):
        es.load_population(tmp_path / "a.json")


_COMPILING = """
import pathlib, jax, numpy
from evogym_search.cli.process import keep_compilations
keep_compilations()
def twice(x):
    return 2 * x
jax.jit(twice)(numpy.ones(3))
(entry,) = pathlib.Path(jax.config.jax_compilation_cache_dir).glob("jit_twice-*")
size = entry.stat().st_size
for end in size // 2, 0:
    entry.write_bytes(entry.read_bytes()[:end])
    jax.clear_caches()
    assert jax.jit(twice)(numpy.ones(3)).tolist() == [2, 2, 2]
    assert entry.stat().st_size > 0.9 * size
"""


def test_the_command_heals_its_compilation_cache_and_keeps_it_small(tmp_path):
    cache = tmp_path / "evogym-search"
    cache.mkdir()
    for age, name in enumerate(["new-cache", "old-cache", "notes.txt"]):
        with (cache / name).open("wb") as stream:
            stream.truncate(process.MOST_CACHE_BYTES * 2 // 3)  # sparse
        os.utime(cache / name, (100 - age, 100 - age))
    environment = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    environment["XDG_CACHE_HOME"] = str(tmp_path)
    done = subprocess.run([sys.executable, "-c", _COMPILING], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"compilation cache" not in done.stderr
    assert {path.name for path in cache.glob("[!j]*")} == {"new-cache", "notes.txt"}
