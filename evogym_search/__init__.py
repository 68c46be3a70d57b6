"""Evolves voxel soft robots, body and controller together."""

from evogym_search.api import (
    evaluate_champion,
    import_policy,
    load_individual,
    resume,
    search,
    train_controllers,
)
from evogym_search.bodies import BodyEncoding, CppnBody, DirectBody, FixedBody, LimbBody, LogitBody
from evogym_search.compat import keep_old_paths
from evogym_search.controllers import (
    BodyPolicy,
    Controller,
    GlobalMlp,
    Knots,
    Oscillator,
    Reflexes,
    SharedMlp,
    Stages,
    VoxelPolicy,
    to_action,
)
from evogym_search.evaluation import Case, Evaluation, evaluate, jittered_cases
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.export import export
from evogym_search.files.population import Population, load_population
from evogym_search.genes import Choice, Real
from evogym_search.run.searching import Run
from evogym_search.strategies import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.space import GenomeSpace

__all__ = [
    "BodyEncoding",
    "BodyPolicy",
    "Candidates",
    "Case",
    "Champion",
    "Choice",
    "Controller",
    "CppnBody",
    "DirectBody",
    "Evaluation",
    "FixedBody",
    "GenomeSpace",
    "GlobalMlp",
    "Individuals",
    "Knots",
    "LimbBody",
    "LogitBody",
    "Oscillator",
    "Population",
    "Real",
    "Reflexes",
    "Run",
    "SharedMlp",
    "Stages",
    "Strategy",
    "VoxelPolicy",
    "evaluate",
    "evaluate_champion",
    "export",
    "import_policy",
    "jittered_cases",
    "load_champion",
    "load_individual",
    "load_population",
    "resume",
    "search",
    "to_action",
    "train_controllers",
]

keep_old_paths()
