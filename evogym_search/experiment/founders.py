"""From the robots of `start_from` to genomes of this run, and an account of what carried over."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.bodies import CppnBody
from evogym_search.bodies.encoding import VOXELS
from evogym_search.config import Config
from evogym_search.config.composing import compose
from evogym_search.controllers import senses
from evogym_search.controllers.policies import NETWORK_SETTINGS, LearnedPolicy
from evogym_search.controllers.transfer import (
    MisfitError,
    Move,
    carried_over,
    fits,
    is_same_kind,
    loses_senses,
)
from evogym_search.files.inputs import Inputs, left_margin
from evogym_search.files.population import Population
from evogym_search.files.sources import Source, padded
from evogym_search.files.summary import finite
from evogym_search.genes import Values
from evogym_search.strategies.space import GenomeSpace
from evogym_search.text import counted

KEPT = "kept"


class Founder(NamedTuple):
    """A row of founders.csv."""

    id: int  # in this run
    source: str
    source_id: int | None
    source_name: str
    source_task: str
    source_fitness: float | None
    body: np.ndarray  # in this run
    body_fate: str
    controller_fate: str


def loosen_recipe(config: Config, bodies: np.ndarray) -> None:
    """A recipe's limits on bodies give way to those to start from. The user's own do not."""
    body, needed = config.body, dict[str, Any]()
    if isinstance(palette := body.get("palette"), list):
        used = [name for name, code in VOXELS.items() if name in palette or code in bodies]
        needed["palette"] = used if set(used) - set(map(str, palette)) else palette
    if body.get("symmetric") is True:
        needed["symmetric"] = np.array_equal(bodies, bodies[:, :, ::-1])
    if isinstance(least := body.get("min_voxels"), int):
        needed["min_voxels"] = min(least, int(np.count_nonzero(bodies, axis=(1, 2)).min()))
    if not (needed := {key: value for key, value in needed.items() if value != body[key]}):
        return
    usual = {}
    with suppress(ep.InputError):  # a recipe from the user's config folder is the user's own
        chosen = [f"{g}={config.choices[g]}" for g in ("task", "recipe") if g in config.choices]
        usual = compose(chosen)["body"]
    for key, value in needed.items():
        if usual.get(key) == body[key]:
            body[key] = value
            text = str(value).lower().replace("'", "").replace(" ", "")
            logging.getLogger("evogym_search").warning(
                "Using body.%s=%s, so that the bodies to start from stay as they are.", key, text
            )


def _body_genes(space: GenomeSpace, bodies: np.ndarray, own: Values | None) -> Values:
    def gives_the_bodies(values: Values) -> bool:
        return np.array_equal(space.decode({"body": values}), bodies)

    if own and fits(own, space.genes["body"]) and gives_the_bodies(own):
        return own
    encoding, voxels = space.body, np.count_nonzero(bodies, axis=(1, 2))
    values = encoding.encode(bodies)
    is_within_limits = (
        encoding.min_voxels <= voxels.min()
        and voxels.max() <= encoding.max_voxels
        and (not encoding.symmetric or np.array_equal(bodies, bodies[:, :, ::-1]))
    )
    if not (is_within_limits if isinstance(encoding, CppnBody) else gives_the_bodies(values)):
        raise ep.InputError(
            "some of the bodies to start from break body.symmetric, body.min_voxels or"
            " body.max_voxels. Loosen those, or leave such bodies out."
        )
    return values


def start_from_robot(space: GenomeSpace, body: np.ndarray) -> None:
    space.founders = {"body": _body_genes(space, body[None], None), "controller": {}}


def _learned(config: Config, space: GenomeSpace, source: Source) -> Values | str | None:
    """The networks of its robots; or why they do not carry over; or None if they have none."""
    robots, policy = source.robots, space.controller
    if not (isinstance(policy, LearnedPolicy) and "log_std" in (robots.params or ())):
        return None
    assert robots.params is not None
    theirs, blank = robots.controller or {}, policy.blank(space.action_shape)
    if not config.inherit_controllers or (config.learner or {}).get("inherit") == "none":
        return "it is not to be inherited"
    if not is_same_kind(theirs.get("_target_"), config.controller["_target_"]):
        return "it is of another kind"
    if key := next(
        (k for k in NETWORK_SETTINGS if theirs.get(k) != config.controller.get(k)), None
    ):
        return f"it has another controller.{key}"
    sizes = {name: np.shape(robots.params.get(name, ()))[1:] for name in blank}
    old_senses = source.task and senses.name_task_senses(source.task)
    if sizes != {name: values.shape for name, values in blank.items()} or (
        old_senses and old_senses != senses.name_task_senses(policy.task)
    ):
        return "it was made for another grid or other senses"
    is_for_one_body = not (policy.per_voxel or space.genes["body"])
    if is_for_one_body and np.any(robots.params["trained_body"] != space.body.decode({})):
        raise ep.InputError(
            f"the policy in {source.path} is for another body than the given one. Give its own"
            " body, or inherit_controllers=false; or train controller=voxel_policy, which fits any."
        )
    return {name: robots.params[name].astype(values.dtype) for name, values in blank.items()}


def _controllers(
    config: Config, space: GenomeSpace, source: Source, move: Move
) -> tuple[Values | None, str]:
    """If they carry over; and their fate."""
    robots, wanted = source.robots, space.genes["controller"]
    if not robots.params:
        return None, "afresh: there were none"
    if not config.inherit_controllers:
        return None, "afresh: inherit_controllers is false"
    if not space.genes["body"] and fits(robots.params, wanted):
        move = Move(move.new, move.new)  # they drive another body, which has no old place
    kinds = (robots.controller or {}).get("_target_"), config.controller["_target_"]
    old_task = ep.get_task(source.task) if source.task else None
    try:
        params = carried_over(robots.params, kinds, space.controller, wanted, move, old_task)
    except MisfitError as misfit:
        return None, f"afresh: {misfit}"
    if isinstance(why := _learned(config, space, source), str):
        return params, f"{KEPT}: less the network, since {why}"
    is_dulled = loses_senses(kinds[0], old_task, space.controller)
    return params, KEPT + ": less the senses that this task lacks" * is_dulled


def _bodies(space: GenomeSpace, robots: Population, move: Move) -> tuple[Values, list[str]]:
    """Their genes, and each one's fate."""
    if not space.genes["body"]:
        return {}, ["replaced by the given body"] * len(robots.bodies)
    given = padded(robots.bodies, move.new, move.left) if move.grows else robots.bodies
    values = _body_genes(space, given, robots.body_genes)
    changes = (space.decode({"body": values}) != given).sum(axis=(1, 2))
    return values, [f"changed in {counted(n, 'cell')}" if n else KEPT for n in changes]


def _account(
    source: Source, first_id: int, bodies: np.ndarray, body_fates: list[str], controller_fate: str
) -> list[Founder]:
    robots = source.robots
    return [
        Founder(
            first_id + row,
            source.path,
            int(source.ids[row]) if source.ids[row] >= 0 else None,
            "" if robots.names is None or source.ids[row] >= 0 else str(robots.names[row]),
            source.task,
            finite(source.fitness[row]),
            body,
            body_fates[row],
            controller_fate,
        )
        for row, body in enumerate(bodies)
    ]


def settle_founders(config: Config, inputs: Inputs, space: GenomeSpace) -> list[Founder]:
    """Gives the space its founders, and says what became of each."""
    grid, evolves = space.body.grid, bool(space.genes["body"])
    parts, has_controller, account = [], [], list[Founder]()
    for source in inputs.sources:
        count, rows, columns = source.robots.bodies.shape
        move = Move((rows, columns), grid, left_margin(config, (rows, columns), grid) * evolves)
        params, fate = _controllers(config, space, source, move)
        blank = space.from_vectors(np.zeros((count, space.dimensions)))["controller"]
        controller = {name: (params or blank)[name].astype(blank[name].dtype) for name in blank}
        body, body_fates = _bodies(space, source.robots, move)
        parts.append({"body": body, "controller": controller})
        has_controller += [bool(params)] * count
        account += _account(source, len(account), space.decode(parts[-1]), body_fates, fate)
    if evolves or any(has_controller):
        space.founders = trees.join(*parts)
        space.founders_have_controllers = np.array(has_controller)
        return account
    if config.inherit_controllers and any(source.robots.params for source in inputs.sources):
        raise ep.InputError(
            f"the body is fixed, and every controller of start_from would start {fate}."
            " Choose the same controller and settings, or leave start_from out."
        )
    return []


def founders_learned(config: Config, inputs: Inputs, space: GenomeSpace) -> Values:
    """For each founder, what it has learned, or blanks. Empty if that carries over for none."""
    learned = [_learned(config, space, source) for source in inputs.sources]
    if not any(isinstance(values, dict) for values in learned):
        return {}
    assert isinstance(space.controller, LearnedPolicy)
    blank = space.controller.blank(space.action_shape)
    counts = (len(source.robots.bodies) for source in inputs.sources)
    pairs = zip(learned, counts, strict=True)
    return trees.join(*(v if isinstance(v, dict) else trees.copies(blank, n) for v, n in pairs))


def founders_text(founders: Sequence[Founder]) -> str:
    """What a run says as it starts."""

    def tally(fates: list[str]) -> str:
        return ", ".join(
            f"{count} {kind}" + (f" ({why})" if why else "")
            for fate, count in Counter(fates).items()
            for kind, _, why in [fate.partition(": ")]
        )

    bodies = [founder.body_fate.partition(" in ")[0] for founder in founders]
    sources = len({founder.source for founder in founders})
    return (
        f"Starting from {counted(len(founders), 'robot')} of {counted(sources, 'source')}."
        f" Bodies: {tally(bodies)}. Controllers: {tally([f.controller_fate for f in founders])}."
    )
