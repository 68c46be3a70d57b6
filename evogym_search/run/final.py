"""Choosing a champion by fresh episodes, and scoring it on others that chose nothing."""

from dataclasses import asdict
from typing import Any

import jax
import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.evaluation import REDUCERS
from evogym_search.experiment.scoring import Scorer
from evogym_search.experiment.seeds import Stream
from evogym_search.files.champion import Champion
from evogym_search.files.policies import reading_of
from evogym_search.files.summary import finite
from evogym_search.genes import Values
from evogym_search.run.state import SearchState, distinct
from evogym_search.strategies.individuals import Individuals


def confirmed(scorer: Scorer, robots: Individuals | None) -> Individuals | None:
    """Where a fast search's leaders decide: the best of these, by the exact standard episode."""
    config = scorer.config
    if config.precision != "fast" or not config.leaders_decide:
        return robots
    if (robots := robots and robots.best(config.leader_count)) is None:
        return None
    params = robots.genomes["controller"]
    exact = scorer.exact.evaluate(robots.bodies, params, scorer.standard_cases())
    return robots._replace(objectives=exact.objectives, reward=exact.reward).best(robots.size)


def _finalists(scorer: Scorer, state: SearchState, members: Individuals | None) -> Individuals:
    assert state.leaders is not None
    count, target = scorer.config.champion.finalists, scorer.config.target_reward
    finalists = state.leaders.take(slice(count))
    # The leaders of all time had the luckiest draws or rounding, unless they were confirmed.
    is_chancy = scorer.config.precision == "fast" or scorer.config.learner
    had_luck = target is None if is_chancy else scorer.cases_change
    if had_luck and count > 1:
        finalists = distinct(finalists.joined(state.recent).joined(members), 4 * count)
    if target is not None and state.best_reward >= target:
        finalists = finalists.take(finalists.reward >= target)
    return finalists


def choose_champion(scorer: Scorer, state: SearchState, members: Individuals | None) -> Individuals:
    """The finalist with the best fitness over fresh episodes, where a refused one counts as bad."""
    finalists, scorer = _finalists(scorer, state, members), scorer.exact
    if finalists.size == 1:
        return finalists
    standard = scorer.standard_cases()
    fresh = scorer.fresh_cases(Stream.FINAL, state.generations - 1, scorer.config.champion.starts)
    measures = scorer.evaluate(finalists.bodies, finalists.genomes["controller"], standard + fresh)
    fitness = np.stack([case.objectives[:, 0] for case in measures.cases])
    is_scored = np.isfinite(fitness)
    fitness = np.where(is_scored, fitness, fitness.min(where=is_scored, initial=0))
    reduce = REDUCERS[scorer.config.cases.reducer]
    by_start = fitness[len(standard) :].reshape(scorer.config.champion.starts, -1, finalists.size)
    merit = reduce(by_start, axis=1).mean(axis=0)
    order = np.lexsort((-merit, ~is_scored[: len(standard)].all(axis=0)))
    return finalists.take(order[:1])


def held_out_scores(
    scorer: Scorer, body: np.ndarray, params: Values, generation: int, starts: int
) -> dict[str, Any]:
    """Of the reward. An episode that is refused counts with what it had earned by then."""
    if starts == 0:
        return {"episodes": 0, "mean": None, "std": None, "worst": None, "refused": 0}
    cases = scorer.fresh_cases(Stream.HELD_OUT, generation, starts)
    episodes = trees.join(*scorer.evaluate(body[None], trees.take(params, None), cases).cases)
    return {
        "episodes": len(cases),
        "mean": finite(episodes.reward.mean()),
        "std": finite(episodes.reward.std()),
        "worst": finite(episodes.reward.min()),
        "refused": int(np.sum(~np.isfinite(episodes.objectives[:, 0]))),
    }


def _as_numpy(leaf: Any) -> np.ndarray:
    is_key = jax.dtypes.issubdtype(jax.typeof(leaf).dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(leaf) if is_key else leaf)


def record_champion(
    scorer: Scorer,
    body: np.ndarray,
    params: Values,
    identity: tuple[int, int],
    last_generation: int,
) -> Champion:
    """Runs the standard episode, through the very rollout that scores, for its actions.

    `identity` is the robot's id and generation.
    """
    config, task, links = scorer.config, scorer.task, scorer.cut_connections
    scorer = scorer.exact
    cases = scorer.standard_cases()[:1]
    recorded = scorer.evaluate(body[None], trees.take(params, None), cases, record_actions=True)
    episode = trees.take(recorded.cases[0], 0)
    world_index, memory = task.draw(jax.random.key(0))
    return Champion(
        body=body,
        connections=ep.get_full_connectivity(body) if links is None else links,
        task=task.id,
        reward=float(episode.reward),
        actions=ep.from_cell_actions(body, episode.actions[: episode.steps]),
        id=identity[0],
        generation=identity[1],
        fitness=float(recorded.objectives[0, 0]),
        held_out=held_out_scores(scorer, body, params, last_generation, config.champion.held_out),
        steps=int(episode.steps),
        status=int(episode.status),
        finished=bool(episode.finished),
        sink_depth=float(episode.sink_depth),
        final_centre=episode.final_centre,
        controller=config.controller,
        params=params,
        world=task.worlds[int(world_index)],
        spawn=np.array(task.spawn),
        max_steps=task.max_steps,
        item=task.item or "",
        task_memory={name or "value": _as_numpy(a) for name, a in trees.flatten(memory).items()},
        constants=scorer.constants._asdict(),
        backend=scorer.backend[0],
        precision=config.exact_precision,
        config=asdict(config) | {"run_dir": None},
        reading=reading_of(scorer.controller),
    )
