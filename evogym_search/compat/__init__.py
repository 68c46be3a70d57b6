"""Where modules and names lay in earlier releases. They can still be imported from there."""

import sys
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_MODULES = {  # old: new
    "archives": "files.npz",
    "champion": "files.champion",
    "composing": "config.composing",
    "exporting": "files.export",
    "genome": "strategies.space",
    "individuals": "strategies.individuals",
    "inputs": "files.inputs",
    "judge": "experiment.scoring",
    "parts": "config.building",
    "patches": "genes.patches",
    "physics_settings": "config.simulator",
    "populations": "files.population",
    "report.archive": "files.elites",
    "report.metrics": "files.metrics",
    "retrial": "run.rescoring",
    "run.experiment": "experiment.assembly",
    "run.folder": "files.folder",
    "run.logs": "files.logs",
    "run.results": "run.outputs",
    "run.trials": "run.final",
    "seeds": "experiment.seeds",
    "session": "run.searching",
    "tables": "files.tables",
    "tasks": "experiment.tasks",
    "training": "run.training",
}
_SLOW_TO_IMPORT = {"report.plot": "files.fitness_plot", "report.style": "files.figure_style"}
_NAMES = {  # old: new
    "archives.read_archive": "files.npz.read_tree",
    "archives.write_archive": "files.npz.write_tree",
    "champion.CHAMPION_FILE": "files.names.CHAMPION",
    "judge.Judge": "experiment.scoring.Scorer",
    "judge.build_judge": "experiment.scoring.build_scorer",
    "populations.BATCHES_FOLDER": "files.names.BATCHES",
    "populations.POPULATION_FILE": "files.names.POPULATION",
    "retrial.retry": "run.rescoring.rescore",
    "run.budget.INTERRUPTED": "files.summary.INTERRUPTED",
    "run.checkpoints.CHECKPOINTS_FOLDER": "files.names.CHECKPOINTS",
    "run.checkpoints.KEPT": "files.checkpoints.KEPT",
    "run.folder.CONFIG_FILE": "files.names.CONFIG",
    "run.folder.ERROR_FILE": "files.names.ERROR",
    "run.folder.INPUTS_FILE": "files.names.INPUTS",
    "run.folder.save_inputs": "files.inputs.save_inputs",
    "run.logs.INDIVIDUALS_FILE": "files.names.INDIVIDUALS",
    "run.logs.METRICS_FILE": "files.names.METRICS",
    "run.results.SUMMARY_FILE": "files.names.SUMMARY",
    "run.results.is_finished": "files.summary.is_finished",
    "run.results.read_summary": "files.summary.read_summary",
    "session.GIF_FILE": "files.names.GIF",
    "training.TABLE_FILE": "files.names.CONTROLLERS",
    "training.TRAINING_FILE": "files.names.TRAINING",
    "training.refuse_search_settings": "config.training.refuse_search_settings",
}


class _Deferred(ModuleType):
    """Stands for the module of its name, which it imports when something in it is wanted."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools ask every module for its __file__
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)


def keep_old_paths() -> None:
    for old, new in (_MODULES | _SLOW_TO_IMPORT | _NAMES).items():
        old_path, find = (
            f"evogym_search.{old}",
            _Deferred if old in _SLOW_TO_IMPORT else resolve_name,
        )
        holder, _, name = old_path.rpartition(".")
        setattr(import_module(holder), name, moved := find(f"evogym_search.{new}"))
        if old not in _NAMES:
            sys.modules[old_path] = moved
