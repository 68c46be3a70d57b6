"""Cuts, empties and removes each file of some small runs in turn, and tries every command on them.

A command passes if its result is that of the undamaged folder, or if it names the file.
"""

import argparse
import csv
import io
import json
import logging
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from evogym_search import cli

_SMALL = "population=8 episode_steps=40 checkpoint_seconds=0 champion.starts=2 champion.held_out=3"
_PLAIN = f"{_SMALL} pictures=false"
_LESSONS = "learner.envs=4 learner.decisions=8 learner.minibatch=16 learner.steps=512"
_OBJECTIVES = """
import jax, numpy
WEIGHTS = numpy.loadtxt("weights.txt")
def both(measures):
    return jax.numpy.multiply(measures.reward[..., None], WEIGHTS)
"""

# The end of the slice that is left. The last two are for text, which has no checksum.
DAMAGES: dict[str, Callable[[int], int] | None] = {
    "removed": None,
    "emptied": lambda size: 0,
    "cut to 40%": lambda size: size * 2 // 5,
    "cut to 22 bytes": lambda size: 22,
    "cut by 3 bytes": lambda size: size - 3,
}
_KEPT = "kept_controllers"
_TEXT = ".csv", ".yaml", ".json"
_NO_RESULTS = {"checkpoints", _KEPT, "multirun.yaml", "inputs.npz"}  # of `resume`

# Each reads the folder "run", and writes there or into "out".
COMMANDS = {
    "resume": "resume run",
    "go on": "resume run generations=3",
    "report": "report run -o out/report.html",
    "figures": "report run --figures out --metric best_fitness --against steps",
    "evaluate": "evaluate run --json",
    "evaluate one": "evaluate run --json --individual 12 --trust-code",
    "render": "render run out/a.gif width=60 height=30",
    "export": "export run out",
    "export one": "export run out --individual 3 --trust-code",
    "export all": "export run out --generations",
    "start_from": f"{_PLAIN} generations=1 start_from=run inherit_controllers=false run_dir=out",
}


class Kind(NamedTuple):
    making: str  # the command
    files: tuple[str, ...] = ("**/[!.]*.*",)  # patterns of those to damage
    commands: tuple[str, ...] = tuple(COMMANDS)


KINDS = {
    "search": Kind(
        f"{_SMALL} generations=2 strategy=map_elites start_from=bodies.npy keep_controllers=all"
        " render.width=60 render.height=30"
    ),
    "front": Kind(
        f"{_PLAIN} generations=2 strategy=nsga2 fitness=objectives.py:both",
        ("front.csv", "user_files.json"),
        ("resume", "go on", "report", "figures"),
    ),
    "learning": Kind(
        f"{_PLAIN} generations=2 recipe=learn strategy=paper_ga race.share=0 {_LESSONS}"
        " learner.log_every=2 keep_controllers=all",
        ("learning.csv", "populations.csv", "kept_controllers/*"),
        ("resume", "report", "export all"),
    ),
    "sweep": Kind(
        f"-m {_PLAIN} generations=2 seed=0,1",
        ("[!.]*.*", "1/**/[!.]*.*"),
        ("resume", "report", "start_from"),
    ),
    "training": Kind(
        "train-controllers bodies.npy episode_steps=40 training.rounds=2 training.samples=4"
        " training.batch=2",
        commands=("resume", "start_from"),
    ),
}


class Outcome(NamedTuple):
    code: Any  # None after a traceback
    result: Any
    lines: list[str]


def _call(command: str) -> tuple[Any, str, str]:
    out, err, logger = io.StringIO(), io.StringIO(), logging.getLogger("evogym_search")
    logger.addHandler(handler := logging.StreamHandler(err))
    code: Any = None
    try:
        with redirect_stdout(out), redirect_stderr(err):
            cli.main(command.split())
    except SystemExit as stop:
        code = stop.code
    except Exception:
        err.write(traceback.format_exc())
    finally:
        logger.removeHandler(handler)
    return code, out.getvalue(), err.getvalue()


def _timeless(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if "seconds" not in key and key != "tables"}


def _content(path: Path) -> Any:
    """Without what depends on the clock."""
    if path.suffix == ".csv":
        return list(map(_timeless, csv.DictReader(path.read_text().splitlines(), restkey="")))
    try:
        if path.suffix == ".json":
            return _timeless(json.loads(path.read_bytes()))
        if path.suffix == ".npz":
            with np.load(io.BytesIO(path.read_bytes())) as archive:
                return {name: array.tobytes() for name, array in archive.items()}
    except Exception:
        return "damaged"
    return path.suffix in (".html", ".pdf") or path.read_bytes()


def _outcome(command: str, damaged: str = "", damage: str = "") -> Outcome:
    for folder in "run", "out":
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree("whole", "run")
    if damaged:
        path, end = Path("run", damaged), DAMAGES[damage]
        path.write_bytes((data := path.read_bytes())[: end(len(data))]) if end else path.unlink()
    code, out, err = _call(COMMANDS[command])
    home = Path("run" if COMMANDS[command].startswith("resume") else "out")
    files = [path for path in home.rglob("[!.]*.*") if not _NO_RESULTS & set(path.parts)]
    result = {path: _content(path) for path in files}, "--json" in COMMANDS[command] and out
    return Outcome(code, result, (out + err).splitlines())


def _verdict(found: Outcome, whole: Outcome, damaged: str) -> str:
    if found.code is None or any(line.startswith("Traceback") for line in found.lines):
        return "TRACEBACK"
    if found[:2] == whole[:2]:
        return "whole"
    path = Path(damaged)  # one of many like it may be named by its folder
    names = (
        path.name,
        {"controllers": "run/controllers", _KEPT: _KEPT}.get(path.parent.name, damaged),
    )
    said = "\n".join(set(found.lines) - set(whole.lines)).replace("\\", "/")
    return "named" if any(name in said for name in names) else "SILENT"


def make(kind: str) -> list[str]:
    """Makes the folder "whole" here, and lists the files to damage."""
    np.save("bodies.npy", 3 + np.random.default_rng(0).integers(2, size=(4, 5, 5)))
    Path("objectives.py").write_text(_OBJECTIVES)
    Path("weights.txt").write_text("1 -1")
    code, _, err = _call(f"{KINDS[kind].making} run_dir=run")
    assert code == 0, err
    whole = Path("run").rename("whole")
    found = (path for pattern in KINDS[kind].files for path in sorted(whole.glob(pattern)))
    return [path.relative_to(whole).as_posix() for path in found]


def trials(command: str, cases: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """For each file and damage, the verdict and what the command said."""
    whole = _outcome(command)
    assert whole.code == 0, whole.lines
    for damaged, damage in cases:
        found = _outcome(command, damaged, damage)
        yield _verdict(found, whole, damaged), " ".join(found.lines[-3:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--files", nargs="+", help="by default, all")
    options, tally = parser.parse_args(), Counter[str]()
    logging.getLogger().addHandler(logging.NullHandler())
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            cases = [
                (name, damage)
                for name in make(kind)
                for damage in list(DAMAGES)[: None if name.endswith(_TEXT) else 3]
                if name in (options.files or [name])
            ]
            for command in (name for name in KINDS[kind].commands if name in options.commands):
                verdicts = Counter[str]()
                for case, (verdict, said) in zip(cases, trials(command, cases), strict=True):
                    verdicts[verdict] += 1
                    if verdict.isupper():
                        print(f"  {verdict}: {' '.join(case)}: {said}")
                print(f"{kind}, {command}: {dict(verdicts)}", flush=True)
                tally += verdicts
                jax.clear_caches()  # or hundreds of commands use up the process's memory maps
    print(f"{tally.total()} trials: {dict(tally)}")
    return int(any(map(str.isupper, tally)))


if __name__ == "__main__":
    sys.exit(main())
