"""Released module paths that have moved. They still import, and give what they gave."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each old path, and the modules that hold its contents now.
_MODULES = {
    "archives": ["files.npz"],
    "champion": ["files.champion"],
    "composing": ["config.composing"],
    "exporting": ["files.export"],
    "genome": ["strategies.space"],
    "individuals": ["strategies.individuals"],
    "inputs": ["files.inputs"],
    "judge": ["experiment.scoring"],
    "parts": ["config.building"],
    "patches": ["genes.patches"],
    "physics_settings": ["config.simulator"],
    "populations": ["files.population"],
    "report.archive": ["files.elites"],
    "report.metrics": ["files.metrics"],
    "report.plot": ["files.fitness_plot"],
    "report.style": ["files.figure_style"],
    "retrial": ["run.rescoring"],
    "run.experiment": ["experiment.assembly"],
    "run.folder": ["files.folder", "files.inputs"],
    "run.logs": ["files.logs"],
    "run.results": ["run.outputs", "files.summary"],
    "run.trials": ["run.final"],
    "seeds": ["experiment.seeds"],
    "session": ["run.searching"],
    "tables": ["files.tables"],
    "tasks": ["experiment.tasks"],
    "training": ["run.training", "config.training"],
}
_RENAMED = {
    "Judge": "Scorer",
    "build_judge": "build_scorer",
    "read_archive": "read_tree",
    "write_archive": "write_tree",
    "retry": "rescore",
    "CHAMPION_FILE": "CHAMPION",
    "CONFIG_FILE": "CONFIG",
    "ERROR_FILE": "ERROR",
    "GIF_FILE": "GIF",
    "INDIVIDUALS_FILE": "INDIVIDUALS",
    "INPUTS_FILE": "INPUTS",
    "METRICS_FILE": "METRICS",
    "POPULATION_FILE": "POPULATION",
    "SUMMARY_FILE": "SUMMARY",
    "TRAINING_FILE": "TRAINING",
    "BATCHES_FOLDER": "BATCHES",
    "TABLE_FILE": "CONTROLLERS",
}


def _find(old: str, name: str) -> Any:
    if name == "__all__" or not name.startswith("__"):  # tools ask every module for its __file__
        homes = [vars(import_module(f"evogym_search.{new}")) for new in _MODULES[old]]
        if name == "__all__":
            return [entry for home in homes for entry in home if entry[0] != "_"]
        for home in *homes, vars(import_module("evogym_search.files.names")):
            if (found := home.get(name, home.get(_RENAMED.get(name, name)))) is not None:
                return found
    raise AttributeError(f"module 'evogym_search.{old}' has no attribute {name!r}")


def keep_old_paths() -> None:
    for old in _MODULES:
        module = sys.modules[f"evogym_search.{old}"] = ModuleType(f"evogym_search.{old}")
        vars(module)["__getattr__"] = partial(_find, old)
        parent, _, name = module.__name__.rpartition(".")
        setattr(import_module(parent), name, module)
