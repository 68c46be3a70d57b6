"""Our genetic algorithms, as subclasses of evosax's: pure, of fixed shape, and jitted.

Like evosax's own, they minimise. Importing them imports evosax, which starts JAX's backend.
"""

from evogym_search.strategies.genetic.elites import EliteArchive
from evogym_search.strategies.genetic.fronts import ParetoSelection
from evogym_search.strategies.genetic.islands import RacingIslands
from evogym_search.strategies.genetic.plus import MuPlusLambda

__all__ = ["EliteArchive", "MuPlusLambda", "ParetoSelection", "RacingIslands"]
