"""Search strategies. Those that need evosax import it when they are built, since that is slow."""

from evogym_search.strategies.base import RandomSearch, Strategy
from evogym_search.strategies.cma_mae import CmaMae
from evogym_search.strategies.continuous import Evosax
from evogym_search.strategies.cppn_neat import CppnNeat
from evogym_search.strategies.ga import GeneticAlgorithm
from evogym_search.strategies.islands import Islands
from evogym_search.strategies.map_elites import MapElites
from evogym_search.strategies.paper_ga import PaperGa
from evogym_search.strategies.pareto import Pareto
from evogym_search.strategies.two_level import TwoLevel

__all__ = [
    "CmaMae",
    "CppnNeat",
    "Evosax",
    "GeneticAlgorithm",
    "Islands",
    "MapElites",
    "PaperGa",
    "Pareto",
    "RandomSearch",
    "Strategy",
    "TwoLevel",
]
