"""Evolves one shared network that drives four bodies, judged by its worst."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import evogym_search as es

BODIES = {
    "biped": ["33333", "33333", "33033", "33033", "33033"],
    "worm": ["00000", "00000", "00000", "33333", "44444"],
    "comb": ["00000", "33333", "33333", "40404", "40404"],
    "block": ["00000", "34343", "43434", "34343", "43434"],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=30)
parser.add_argument("--steps", type=int, default=200, help="of an episode")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:  # the run keeps a copy
    bodies = Path(folder, "bodies.npy")
    np.save(bodies, np.array([list(map(list, rows)) for rows in BODIES.values()], int))
    run = es.search(
        controller="shared_mlp",
        cases={"bodies": bodies, "reducer": "min"},
        population=32,
        generations=options.generations,
        episode_steps=options.steps,
        pictures=False,
    )
for name, reward in zip(BODIES, run.summary["champion"]["reward_by_body"], strict=True):
    print(f"{name}: {reward:.3f}")
