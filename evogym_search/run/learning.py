"""Learning within a run: what a child inherits, and who holds what was learned."""

import numpy as np

from evogym_search import trees
from evogym_search.experiment.assembly import Experiment
from evogym_search.genes import Values
from evogym_search.run.state import SearchState
from evogym_search.strategies.individuals import Candidates, Individuals


def with_inheritance(experiment: Experiment, state: SearchState, asked: Candidates) -> Values:
    """The controllers' genes, and what each one's first parent, or its founder, had learned."""
    genes, blank = asked.genomes["controller"], experiment.blank_policy
    count, founders = trees.length(genes), experiment.founders_learned
    learned, rows = trees.copies(blank, 1), np.zeros(count, int)
    if founders and np.all(np.equal(asked.operators, "founder")):
        learned, rows = founders, np.arange(count) % trees.length(founders)
    elif state.learned and asked.parents is not None:
        stored = state.learned.genomes["controller"]
        learned = trees.join(learned, {name: stored[name] for name in blank})
        places = {id_: place for place, id_ in enumerate(state.learned.ids.tolist(), start=1)}
        rows = np.array([places.get(np.append(ids, -1)[0], 0) for ids in asked.parents])
    return genes | trees.take(learned, rows)


def learned_members(
    members: Individuals | None, scored: Individuals, earlier: Individuals | None
) -> Individuals:
    """A strategy holds genes alone. These are its members, or the latest robots, in whole."""
    if members is None:
        return scored
    known = scored.joined(earlier)
    rows = np.isin(known.ids, members.ids)
    rows[: scored.size] = True  # it may keep parents that are not among its members
    return known.take(rows)
