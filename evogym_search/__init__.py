"""Evolves voxel soft robots, body and controller together."""

from evogym_search.controllers.oscillator import Oscillator
from evogym_search.evaluation import Evaluation, evaluate
from evogym_search.run.champion import Champion, load_champion

__all__ = ["Champion", "Evaluation", "Oscillator", "evaluate", "load_champion"]
