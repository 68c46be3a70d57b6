"""PPO's speed beside the bare batch's, its memory, and how it compares with Stable-Baselines3."""

import argparse
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

import evogym_physics as ep
import evogym_search as es
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.experiment.assembly import Experiment, build_experiment
from evogym_search.files.inputs import Inputs
from evogym_search.learners import Lesson
from evogym_search.text import body_grid
from timing import describe_machine, peak_memory, print_heading, print_row, seconds_of

EXAMPLE = Path(__file__).parents[1] / "examples" / "ppo.py"
BIPED = np.array([[3, 3, 3, 3, 3]] * 2 + [[3, 3, 0, 3, 3]] * 3)
JUMPER = body_grid("|04444|00444|44444|43003|40003|")
PAPER = "experiment=paper_ga", "task=Walker-v0"
RECIPE = "recipe=learn", "task=UpStepper-v0", "learner.patience=0"  # as the bare batch has none


def experiment_of(choices: tuple[str, ...], robots: int, **learner: Any) -> Experiment:
    changes = {"population": robots, "race": {"share": 0}, "precision": "float64"}
    config = parse_config(compose(list(choices)), changes | {"learner": learner})
    return build_experiment(config, Inputs(None))


def lesson(experiment: Experiment, bodies: np.ndarray, seed: int = 0) -> Lesson:
    assert experiment.learner
    rng = np.random.default_rng(seed)
    genes = experiment.scorer.controller.sample(len(bodies), bodies.shape[1:], rng)
    return experiment.learner.learn(rng, bodies, genes, lambda *done: 0, lambda *done: True)


def rate_of(steps_of: Callable[[], int]) -> float:
    """Of the second call, which compiles nothing."""
    steps = [steps_of()]
    return steps[0] / seconds_of(lambda: steps.append(steps_of()))


def bare_rate(experiment: Experiment, bodies: np.ndarray, steps: int) -> float:
    """The same environments in the same groups, on stored actions like an untrained policy's."""
    settings, policy = experiment.config.learner, experiment.scorer.controller
    assert settings
    rng, copies = np.random.default_rng(0), np.repeat(bodies, settings["envs"], axis=0)
    times = np.arange(0, steps // settings["envs"], policy.repeat)[:, None, None]
    noise = rng.normal(size=(len(copies), len(times), *bodies.shape[1:]))
    signal = np.exp(settings["initial_log_std"]) * noise
    if experiment.config.controller["gait"]:
        phases = np.repeat(rng.normal(0, 2, bodies.shape), settings["envs"], axis=0)[:, None]
        signal += np.clip(2 * np.sin(0.35 * times + phases), -1, 1)
    offset, scale = (experiment.config.controller[f"action_{k}"] for k in ("offset", "scale"))
    actions = (offset + scale * signal).astype(np.float32)

    def play(rows: Any, key: jax.Array) -> jax.Array:
        batch = ep.make_batch(experiment.scorer.task, rows[0], precision=settings["precision"])

        def hold(state: Any, action: jax.Array) -> Any:
            moved = jax.lax.fori_loop(
                0, policy.repeat, lambda _, s: batch.step(s, action)[1], state
            )
            again = jax.lax.cond(
                moved.done.any(), lambda: batch.restart(key, moved, moved.done)[1], lambda: moved
            )
            return again, moved.steps - state.steps

        return jax.lax.scan(hold, batch.reset()[1], rows[1].swapaxes(0, 1))[1].sum(axis=0)

    with ep.use_precision(settings["precision"]):
        rows, key = (copies, actions), jax.random.key(0)
        return rate_of(lambda: ep.run_in_chunks(play, rows, key, 32).sum())


def speed(_: argparse.Namespace) -> None:
    print(describe_machine("auto", "fast"))
    print_heading("settings", "bodies", "bare batch", "PPO", "share")
    bodies = np.array([ep.sample_robot((5, 5), rng=np.random.default_rng(i))[0] for i in range(24)])
    for choices, robots, steps in (PAPER, 24, 8192), (RECIPE, 8, 32768):
        experiment = experiment_of(choices, robots, steps=steps, inherit="none", keep_best=False)
        chosen = bodies[:robots]
        bare = bare_rate(experiment, chosen, steps)
        ours = rate_of(lambda e=experiment, b=chosen: lesson(e, b).steps)  # type: ignore[misc]
        print_row(" ".join(choices), robots, f"{bare:,.0f}", f"{ours:,.0f}", f"{ours / bare:.0%}")


def memory(options: argparse.Namespace) -> None:
    if options.bodies:
        bodies = np.stack([BIPED] * options.bodies)
        lesson(experiment_of(PAPER, options.bodies, steps=512, keep_best=False), bodies)
        print_row(options.bodies, f"{peak_memory() / 2**20:,.0f}")
        return
    print_heading("bodies that train at once", "peak memory, MiB")
    for count in "25", "250":
        subprocess.run([sys.executable, __file__, "memory", "--bodies", count], check=True)


def _stable_baselines3(simulator: str, seed: int) -> Any:
    """With the paper's settings, as near as it allows, on `our_envs` or `evogym_envs`."""
    example = runpy.run_path(str(EXAMPLE))
    example["torch"].set_num_threads(1)
    example[simulator].__globals__["ACTION_OFFSET"] = 1.0
    envs = example["Batch"](example[simulator]("Walker-v0", BIPED, None, 4))
    envs.envs.reset()
    envs = example["VecNormalize"](example["VecMonitor"](envs))
    settings = {"n_steps": 128, "batch_size": 128, "n_epochs": 4, "learning_rate": 2.5e-4}
    settings |= {"clip_range": 0.1, "clip_range_vf": 0.1, "ent_coef": 0.01}
    # Its value loss lacks our factor of a half, and its last layer starts with a gain of 0.01.
    model = example["PPO"]("MlpPolicy", envs, vf_coef=0.25, seed=seed, device="cpu", **settings)
    model.policy.action_net.weight.data *= 100
    return model


def curves(options: argparse.Namespace) -> None:
    stretch, marks = options.steps // 4 // 512 * 512, range(1, 5)
    # Stable-Baselines3 takes the time limit for a break, and not for an end.
    like_it = {"bootstrap": True, "keep_best": False, "log_every": stretch // 512}
    experiment = experiment_of(PAPER, 1, steps=4 * stretch, **like_it)
    print_heading("learner", "seed", *(f"{mark * stretch:,}" for mark in marks))
    for seed in range(options.seeds):
        curve = lesson(experiment, BIPED[None], seed).curve
        print_row("ours", seed, *(f"{value:.2f}" for value in curve["return"]))
    for seed in range(options.seeds):
        model, returns = _stable_baselines3("our_envs", seed), []
        for _ in marks:
            model.learn(stretch, reset_num_timesteps=False)
            returns.append(np.mean([episode["r"] for episode in model.ep_info_buffer]))
            model.ep_info_buffer.clear()
        print_row("Stable-Baselines3", seed, *(f"{value:.2f}" for value in returns))


def official(_: argparse.Namespace) -> None:
    experiment = experiment_of(PAPER, 1, steps=51_200, keep_best=False)
    ours = rate_of(lambda: lesson(experiment, BIPED[None]).steps)
    model = _stable_baselines3("evogym_envs", 0)
    theirs = rate_of(lambda: model.learn(4096).num_timesteps)
    print(f"Steps a second: ours {ours:,.0f}, Stable-Baselines3 on EvoGym {theirs:,.0f}.")
    print(f"That is {ours / theirs:.1f} times.")
    print(f"Imported, its policy's actions differ by {_error_of_import(model):.1e} at most.")
    model.get_env().close()


def _error_of_import(model: Any) -> float:
    """Over 200 of the model's own steps."""
    envs, errors = model.get_env(), []
    envs.training = False
    moments = {"obs_mean": envs.obs_rms.mean, "obs_var": envs.obs_rms.var}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(robot := Path(folder, "robot.npz"), BIPED)
        weights = model.policy.state_dict() | moments
        policy = es.import_policy(weights, robot=robot, controller__action_offset=1.0).policy()
    observations = envs.reset()
    for _ in range(200):
        actions = model.predict(observations, deterministic=True)[0]
        errors.append(abs(actions[0] + 1 - policy(envs.get_original_obs()[0])).max())
        observations = envs.step(actions)[0]
    return max(errors)


def hills(options: argparse.Namespace) -> None:
    heights = np.repeat([1, 2, 3, 4, 3, 2, 1, 2, 3, 4, 5, 4, 3, 2, 1], options.terrace)
    heights = np.concatenate([np.ones(14 - options.terrace), heights])
    world = ep.EvoWorld()
    world.add_from_array("hills", ep.FIXED * (np.arange(5)[::-1, None] < heights), 0, 0)
    with tempfile.TemporaryDirectory() as folder:
        world.to_json(terrain := Path(folder, "hills.json"))
        np.savez(robot := Path(folder, "robot.npz"), JUMPER)
        files = {"world": terrain, "robot": robot, "run_dir": Path(folder, "run")}
        run = es.search(recipe="learn", task="UpStepper-v0", max_steps=3_850_000, **files)
    assert run.champion
    print(f"{run.summary['env_steps']:,} steps: held out {run.champion.held_out}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {
        function.__name__: function for function in (speed, memory, curves, official, hills)
    }
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--steps", type=int, default=102_400, help="of each run of `curves`")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--bodies", type=int, help="the one number that `memory` is to measure")
    parser.add_argument("--terrace", type=int, default=7, help="the width of each step of `hills`")
    options = parser.parse_args()
    with ep.use_precision("float64"):
        measures[options.measure](options)


if __name__ == "__main__":
    main()
