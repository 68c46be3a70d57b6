"""YAML as users save it: in a config folder, and in a run's."""

from pathlib import Path

import pytest

import evogym_physics as ep
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.config import parse_config
from evogym_search.files.folder import load_settings
from evogym_search.report.settings import read_settings

MINE = Path("mine/experiment/mine.yaml")


@pytest.fixture(autouse=True)
def folder(cli):
    MINE.parent.mkdir(parents=True)


def experiment(path=MINE, *words):
    jobs = []
    for_each_config(["-cd", "mine", f"experiment={path.stem}", *words], jobs.append)
    return [parse_config(job) for job in jobs]


@pytest.mark.parametrize(
    "start", ["---\n# @package _global_\n", "\ufeff# Café\r\n# @package _global_\r\n---\r\n", ""]
)
def test_an_experiment_may_start_in_any_way(start):
    MINE.write_bytes(f"{start}seed: 7\n".encode())
    assert experiment()[0].seed == 7


def test_a_config_may_use_hydras_own_values():
    MINE.write_text("robot: ${hydra:runtime.cwd}/a.npy\nseed: ${hydra:job.num}\n")
    assert Path(experiment()[0].robot) == Path("a.npy").resolve()
    assert [job.seed for job in experiment(MINE, "-m", "generations=1,2")] == [0, 1]


@pytest.mark.parametrize(
    "entry",
    [
        "override /task: Walker-v0",
        "- override /task: Walker-v0\n    override /body: direct",
        "- override /task: 3",
        "- 3",
    ],
)
def test_a_mistake_under_defaults_gets_one_line(entry):
    MINE.write_text(f"defaults:\n  {entry}\n")
    with pytest.raises(ep.InputError, match="experiment/mine has a mistake under `defaults`"):
        experiment()


@pytest.mark.parametrize("read", [experiment, load_settings, read_settings])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seed: 1\nspawn: [1, 2\nguard: true\n", "valid YAML: .* line 2, .* line 3"),
        (b"seed: 1\n\tguard: true\n", "valid YAML: .* line 2"),
        ("# Café\nseed: 1\n".encode("cp1252"), "Save it as UTF-8"),
        ("seed: 1\n".encode("utf-16"), "Save it as UTF-8"),
        ("seed: 1\n".encode("utf-16-le"), "Save it as UTF-8"),
        (b"- 1\n", "no settings|no format_version"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(read, content, message):
    MINE.write_bytes(content)
    with pytest.raises(ep.InputError, match=message) as refusal:
        read(MINE)
    (line,) = str(refusal.value).splitlines()
    assert MINE.name in line
