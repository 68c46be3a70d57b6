"""Gives every file reader seeded mutations of sound files, under a cap on time and memory.

A reader passes if it returns, or raises InputError. The caps need Linux.
"""

import argparse
import io
import json
import logging
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import evogym_physics as ep
import evogym_search as es
from evogym_search.config import Config
from evogym_search.files import batches, elites, folder, individuals, learning, losses, metrics
from evogym_search.files.inputs import saved_sources
from evogym_search.files.log_index import index_log
from evogym_search.files.policies import read_sb3
from evogym_search.files.rewinding import rewind_logs
from evogym_search.files.sweep import read_record
from evogym_search.files.user_files import UserFiles
from evogym_search.report.runs import read_run
from evogym_search.studio.opening import open_file

TESTS = Path(__file__).parents[1] / "tests"
MOST_SECONDS, MOST_BYTES = 5, 2**30  # of processor time for a file; beyond what the imports took

_TOKENS = (
    *(b"", b"-1", b"0", b"0.5", b"1e999", b"nan", b"9" * 12, b"9" * 30, b"9" * 5000, b"null"),
    *(b"true", b"[]", b"{}", b'""', b"[" * 3000, b"[[1],[1,2]]", b"${x}", b"*a", b"!!set"),
    *(
        b"\0",
        b"\xff",
        b"\r",
        b"\n",
        b"\n\n",
        b'"',
        b",",
        b";",
        b"|",
        b":",
        "²".encode(),
        "٣".encode(),
    ),
)
_MADE = {
    "run/user_files.json": '{"format_version": 1, "sha256": {"a.txt": "0"}}',
    "run/front.csv": "id,objective_0,objective_1,reward,body\n1,0.5,2,1,|33|\n2,1.5,1,1,|34|\n",
    "run/learning.csv": "id,generation,policy_steps,return,body\n0,0,8,1.5,|33|\n0,0,16,2,|33|\n",
    "bodies/many.json": "[[[3, 4], [1, 0]], [[3], [1]]]",
    "bodies/many.txt": "3 3 3\n4 0 4\n\n3 1 3\n4 0 4\n",
    "bodies/flat.csv": "3,3,3,3,3,3,4,0,4,3,3,3\n3,1,3,3,3,3,4,0,4,3,3,3\n",
}


def _indexed(path: Path) -> None:
    if index := index_log(path):
        index.take(range(len(index.id)))


def _in_folder(reader: Callable[..., Any], *arguments: Any) -> Callable[[Path], Any]:
    return lambda path: reader(path.parent, *arguments)


_BODY = ep.load_robot, es.load_population, open_file
_REWIND, _REPORT = _in_folder(rewind_logs, 3), _in_folder(read_run, "run")
_FIND = _in_folder(individuals.find_individual, 20)
# By a pattern of sample files.
READERS: dict[str, tuple[Callable[[Path], Any], ...]] = {
    "bodies/*": _BODY,
    "bodies/*.json": (ep.EvoWorld.from_json,),
    "trajectory.npz": (ep.Trajectory.load,),
    "policy.npz": (read_sb3,),
    "run/champion.npz": (es.load_champion, *_BODY),
    "run/population.npz": (es.load_population, _FIND),
    "run/checkpoints/*": (lambda path: individuals.find_individual(path.parents[1], 20),),
    "run/metrics.csv": (metrics.read_metrics, losses.lost_rows, _REWIND),
    "run/individuals.csv": (individuals.read_log, _indexed, es.load_population, _REWIND),
    "run/archive.csv": (elites.read_archive, es.load_population),
    "run/front.csv": (elites.read_front,),
    "run/learning.csv": (learning.read_curves, _REWIND),
    "run/summary.json": (_REPORT,),
    "run/config.yaml": (folder.load_settings, _REPORT),
    "run/user_files.json": (_in_folder(UserFiles, Config(code_sha256={__file__: ""})),),
    "started/inputs.npz": (_in_folder(saved_sources),),
    "sweep.json": (_in_folder(read_record),),
    "training/controllers/*0.npz": (
        batches.batch_columns,
        lambda path: es.load_population(path.parents[1]),
    ),
}


def make_samples(home: Path) -> None:
    released = TESTS / "released/07698f7"
    shutil.copytree(TESTS / "physics/world/files", home / "bodies")
    shutil.copytree(TESTS / "search/started_version_1", home / "started")
    shutil.copytree(released / "runs/map_elites", home / "run")
    shutil.copytree(released / "training", home / "training")
    shutil.copy(released / "bodies.npy", home / "bodies")
    for name in "trajectory.npz", "sweep/sweep.json":
        shutil.copy(released / name, home)
    for name, text in _MADE.items():
        (home / name).write_text(text)
    np.savez_compressed(home / "bodies/stack.npz", np.load(released / "bodies.npy"))
    layers = {"mlp_extractor.policy_net.0": (4, 6), "action_net": (2, 4)}
    weights = {f"{name}.weight": np.ones(shape) for name, shape in layers.items()}
    biases = {f"{name}.bias": np.ones(shape[0]) for name, shape in layers.items()}
    ep.storage.write_arrays(home / "policy.npz", weights | biases | {"log_std": np.ones(2)})


def _mutated_bytes(data: bytes, rng: random.Random) -> bytes:
    start = rng.randrange(len(data) + 1)
    end = start + rng.choice((0, 1, 1, 4, 40, len(data)))
    if (words := list(re.finditer(rb"[\w.+-]+", data[:20_000]))) and rng.random() < 0.6:
        start, end = rng.choice(words).span()
    noise = rng.randbytes(rng.randint(1, 4))
    new = rng.choice((*rng.choices(_TOKENS, k=4), noise, data[start:end] * 2))
    return data[:start] + new + data[end:]


def _mutated_json(node: Any, rng: random.Random) -> Any:
    if not (isinstance(node, dict | list) and node and rng.random() < 0.85):
        return rng.choice((None, True, -1, 0.5, 10**12, 10**400, float("nan"), "x", [], {}, [node]))
    key: Any = rng.choice(list(node)) if isinstance(node, dict) else rng.randrange(len(node))
    node[key] = _mutated_json(node[key], rng)
    if rng.random() < 0.1:
        del node[key]
    return node


def _mutated_array(array: np.ndarray, rng: random.Random) -> np.ndarray:
    if array.dtype.kind == "U" and str(array).startswith("{") and rng.random() < 0.8:
        return np.array(json.dumps(_mutated_json(json.loads(str(array)), rng)))
    fill = rng.choice((-1, 0.5, np.nan, 10**12, "x", b"x", True, 1j))
    shapes = array.shape, array.shape, (), (0,), (10**12, 0), (2, 2), (3, 70, 70)
    same = array[None], array.T, array.ravel(), np.atleast_1d(array)[1:]
    return rng.choice((*same, *(np.full(shape, fill) for shape in shapes)))


def mutated(data: bytes, rng: random.Random) -> bytes:
    """A checksum or a parser stops most changed bytes, so half the changes are made behind them."""
    if data.startswith(b"PK") and rng.random() < 0.7:
        with np.load(io.BytesIO(data)) as archive:
            arrays = dict(archive)
        name, stream = rng.choice(list(arrays)), io.BytesIO()
        arrays[name] = _mutated_array(arrays[name], rng)
        if rng.random() < 0.15:
            del arrays[name]
        np.savez(stream, **arrays)
        return stream.getvalue()
    if data.startswith(b"{") and rng.random() < 0.5:
        return json.dumps(_mutated_json(json.loads(data), rng)).encode()
    for _ in range(rng.randint(1, 3)):
        data = _mutated_bytes(data, rng)
    return data


class TooSlow(BaseException):
    """No reader's `except` may swallow it."""


def _cap_memory_and_time() -> None:
    def give_up(*_: Any) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, give_up)
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + MOST_BYTES, taken + MOST_BYTES))


def _verdict(reader: Callable[[Path], Any], path: Path) -> str:
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    try:
        reader(path)
    except ep.InputError:
        return "refused"
    except (Exception, TooSlow) as error:
        ours = [f for f in traceback.extract_tb(error.__traceback__) if "evogym_" in f.filename]
        return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300, help="mutations of each sample")
    parser.add_argument("--seed", type=int, default=0)
    options, tally = parser.parse_args(), Counter[str]()
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as home:
        make_samples(Path(home))
        es.load_champion(Path(home, "run"))  # JAX reserves addresses when it starts
        _cap_memory_and_time()
        samples = [(path, pattern) for pattern in READERS for path in Path(home).glob(pattern)]
        sound = {path: path.read_bytes() for path in Path(home).rglob("*.*")}
        for path, pattern in sorted(samples):
            for number in range(options.rounds):
                case = f"{path.relative_to(home)}, seed {options.seed}, round {number}"
                data = mutated(sound[path], random.Random(case))
                for reader in READERS[pattern]:
                    path.write_bytes(data)
                    tally[verdict := _verdict(reader, path)] += 1
                    if verdict not in ("read", "refused") and tally[verdict] == 1:
                        print(f"{verdict}: {case}", flush=True)
            path.write_bytes(sound[path])
    print(f"{tally.total():,} readings of {len(samples)} samples: {dict(tally)}")
    return int(set(tally) != {"read", "refused"})


if __name__ == "__main__":
    sys.exit(main())
