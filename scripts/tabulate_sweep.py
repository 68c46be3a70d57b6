"""A sweep's held-out rewards as a Markdown table, by task and by the options of one group.

A cell has the mean over the seeds, and half of its 95% interval by Student's t.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from scipy import stats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", help="such as strategy or controller")
    parser.add_argument("sweeps", nargs="+", type=Path)
    options = parser.parse_args()
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    paths = [path for sweep in options.sweeps for path in sweep.glob("*/summary.json")]
    for path in sorted(paths, key=lambda path: path.parent.name.zfill(9)):
        summary = json.loads(path.read_text())
        option = yaml.safe_load(path.with_name("config.yaml").read_text())["choices"][options.group]
        scores[summary["task"]][option].append(summary["champion"]["held_out"]["mean"])

    names = list(dict.fromkeys(name for task in scores.values() for name in task))
    means = np.array([[np.mean(task[name]) for task in scores.values()] for name in names])
    shares = (means / means.max(axis=0)).mean(axis=1)
    print(f"| {options.group} | {' | '.join(scores)} | share of the best |")
    print("|---|" + "--:|" * (len(scores) + 1))
    for row in np.argsort(-shares):
        seeds = (task[names[row]] for task in scores.values())
        cells = (
            f"{np.mean(s):.2f} ± {stats.t.ppf(0.975, len(s) - 1) * stats.sem(s):.2f}" for s in seeds
        )
        print(f"| `{names[row]}` | {' | '.join(cells)} | {shares[row]:.0%} |")


if __name__ == "__main__":
    main()
