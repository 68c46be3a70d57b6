"""When a run stops, and when it turns to full episodes and to polishing."""

from evogym_search.config import PACED_BUDGETS, Config
from evogym_search.run.state import SearchState

EXHAUSTED = "exhausted"
_MOST_IDLE_GENERATIONS = 200


def shares_used(config: Config, state: SearchState) -> dict[str, float]:
    """How much of each budget is spent, where 1 is all of it."""
    used = {
        "generations": state.generations,
        "max_minutes": state.seconds / 60,
        "max_steps": state.env_steps,
        "max_episodes": state.episodes,
        "max_bodies": len(state.bodies_seen),
    }
    limits = {name: getattr(config, name) for name in used}
    return {
        name: used[name] / limit if limit > 0 else 1.0
        for name, limit in limits.items()
        if limit is not None
    }


def budget_met(config: Config, state: SearchState) -> str | None:
    """The key of a budget that is met. Every run gets at least one generation."""
    if state.generations == 0:
        return None
    target = None if config.learner and state.learned is None else config.target_reward
    if target is not None and state.best_reward >= target:
        return "target_reward"
    if state.idle_generations >= _MOST_IDLE_GENERATIONS:  # as when no body is new any more
        return EXHAUSTED
    return next((name for name, share in shares_used(config, state).items() if share >= 1), None)


def _share_spent(config: Config, state: SearchState) -> float:
    shares = shares_used(config, state)
    return max((shares[name] for name in PACED_BUDGETS if name in shares), default=0)


def are_shortcuts_over(config: Config, state: SearchState) -> bool:
    return config.shortcuts.share < 1 and _share_spent(config, state) >= config.shortcuts.share


def learning_progress(config: Config, state: SearchState, of_a_generation: float = 0.0) -> float:
    """The share that is spent of the race's budget, or the run's. Below 0 before the race."""
    spent, share = _share_spent(config, state), config.race.share
    if config.generations:
        spent = max(spent, (state.generations + of_a_generation) / config.generations)
    if share:
        return (spent - (1 - share)) / share
    return max(spent, shares_used(config, state).get("max_bodies", 0))


def is_time_to_polish(config: Config, state: SearchState) -> bool:
    return config.polish.share > 0 and _share_spent(config, state) + config.polish.share >= 1
