"""One step with a user's own controller, so that a mistake shows before anything is written."""

import numpy as np

from evogym_search.controllers.policies import LearnedPolicy
from evogym_search.experiment.scoring import Scorer
from evogym_search.own_parts import is_own
from evogym_search.strategies.space import GenomeSpace


def rehearse(scorer: Scorer, space: GenomeSpace) -> None:
    """The run's exact episodes reuse what this compiles."""
    if is_own(scorer.controller) and not isinstance(scorer.controller, LearnedPolicy):
        genomes = space.sample(np.random.default_rng(0), 1)
        robot = space.decode(genomes), genomes["controller"]
        scorer.exact.evaluate(*robot, scorer.standard_cases()[:1], max_steps=1)
