"""Does it pay to start from Walker-v0's robots? Against starting from nothing, at equal steps."""

import argparse
from pathlib import Path

import numpy as np

import evogym_search as es
from evogym_search.report import statistics

TASKS = "Carrier-v0", "UpStepper-v0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the runs; those that are there are reused")
    parser.add_argument("--steps", type=int, default=400_000, help="of each run")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    shared = {
        "max_steps": options.steps,
        "population": 32,
        "precision": "float64",
        "pictures": False,
    }
    # The recipes' own first generation would take most of so small a budget.
    small = shared | {"strategy__first_generation": 4}

    summaries: dict[tuple[str, str], list[dict]] = {}
    for seed in range(options.seeds):
        walkers = es.search(seed=seed, run_dir=options.folder / f"walkers/{seed}", **shared)
        summaries.setdefault(("Walker-v0", "nothing"), []).append(walkers.summary)
        for task in TASKS:
            for name, start in ("nothing", None), ("walkers", walkers.folder):
                folder = options.folder / f"{task}/{name}/{seed}"
                run = es.search(task=task, seed=seed, start_from=start, run_dir=folder, **small)
                summaries.setdefault((task, name), []).append(run.summary)

    print("| task | from | steps | reward | held-out reward | held-out reward of each seed |")
    print("|---|---|--:|--:|--:|---|")
    scores = {}
    for (task, name), runs in summaries.items():
        rewards = np.array([run["champion"]["reward"] for run in runs])
        held_out = np.array([run["champion"]["held_out"]["mean"] for run in runs])
        scores[task, name] = rewards, held_out
        means = (
            "{:.2f} ({:.2f} to {:.2f})".format(*statistics.mean(s)) for s in (rewards, held_out)
        )
        steps, each = (
            np.mean([r["env_steps"] for r in runs]),
            ", ".join(f"{s:.2f}" for s in held_out),
        )
        print(f"| {task} | {name} | {steps:,.0f} | {' | '.join(means)} | {each} |")
    for task in TASKS:
        pairs = zip(scores[task, "walkers"], scores[task, "nothing"], strict=True)
        for score, pair in zip(("reward", "held-out reward"), pairs, strict=True):
            effect, p = statistics.superiority(*pair), statistics.rank_test(*pair)
            print(f"{task}, {score}: A = {effect:.2f}, uncorrected p = {p:.2f}")


if __name__ == "__main__":
    main()
