"""Which run a configuration describes, and how far a saved one may change."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search.config import (
    BUDGETS,
    CHANGEABLE,
    Config,
    Distributed,
    first_difference,
    parse_config,
)
from evogym_search.config.composing import GROUPS, compose
from evogym_search.controllers import LEARNED, built_in
from evogym_search.evaluation import MAX_SINK_DEPTH
from evogym_search.experiment.founders import loosen_recipe
from evogym_search.experiment.sizing import fit_to_gpus
from evogym_search.files.folder import FolderInUseError, load_settings
from evogym_search.files.inputs import Inputs, read_inputs
from evogym_search.files.sources import listed_paths
from evogym_search.user_code import code_digest, own_imported_code, with_absolute_files

_FOLDERS_SEARCHED = 3  # above a run, for Python files that moved with it


def _prefer_the_recipes_policy(config: Config) -> None:
    """A few tasks choose a controller over their recipe's. A recipe that learns needs its own."""
    chosen = config.choices
    if not config.learner or built_in(config.controller.get("_target_")) in LEARNED:
        return
    with suppress(ep.InputError):  # a recipe from the user's config folder is the user's own
        recipe = compose([f"recipe={chosen.get('recipe')}"])
        with_task = compose([f"{group}={chosen.get(group)}" for group in ("task", "recipe")])
        if config.controller == with_task["controller"] and recipe.get("learner"):
            config.controller = recipe["controller"]
            chosen["controller"] = recipe["choices"]["controller"]


def with_its_first_defaults(config: Config, settings_file: str) -> Config:
    """The command that began the run in `run_dir` goes on with it, though defaults have changed."""
    path = Path(config.run_dir or "", settings_file).expanduser()
    if not (config.run_dir and path.is_file()):
        return config
    saved = load_settings(path)
    if config.precision == "auto" and saved.get("precision") == "float32":  # once a GPU's default
        config = replace(config, precision="float32")
    if "max_sink_depth" not in saved:
        config = replace(config, max_sink_depth=MAX_SINK_DEPTH)
    if "jit_breeding" in saved:
        return config
    strategy = dict(config.strategy)  # these two defaults came with that key
    if strategy.get("body_changes") == "auto":
        del strategy["body_changes"]
    if strategy.get("qd_floor", 0) is None:
        strategy["qd_floor"] = 0.0
    return replace(config, jit_breeding=False, strategy=strategy)


def pinned(config: Config) -> tuple[Config, Inputs]:
    """With its paths, its precision and the contents of its files fixed."""
    files: set[str] = set()
    _prefer_the_recipes_policy(config)
    config = parse_config(with_absolute_files(asdict(config), files))
    config.distributed = Distributed()
    fit_to_gpus(config)
    for owner, key in (
        (config, "run_dir"),
        (config, "robot"),
        (config, "world"),
        (config.cases, "bodies"),
    ):
        setattr(owner, key, (path := getattr(owner, key)) and str(Path(path).expanduser()))
    if config.start_from:
        paths = [str(Path(path).expanduser()) for path in listed_paths(config.start_from)]
        config.start_from = paths if len(paths) > 1 else paths[0]
    if config.task.file:
        config.task.file = str(Path(config.task.file).expanduser().resolve())
        files.add(config.task.file)
    config.code_sha256 = {
        name: code_digest(name) for name in sorted(files | own_imported_code(asdict(config)))
    } or None
    config.precision = ep.choose_precision(config.precision)
    inputs = read_inputs(config)
    config.inputs_sha256 = inputs.digest()
    is_drawn = inputs.world is not None and inputs.world.get_robot() is not None
    if inputs.founders and not (config.robot or config.cases.bodies or is_drawn):
        loosen_recipe(config, inputs.founders.bodies)
    return config, inputs


def check_same_run(saved: dict[str, Any], given: dict[str, Any], folder: Path) -> None:
    """`given` may be the config as it is now, or as it was before `resume` changed it."""
    key = first_difference(saved, given, ())
    first = {key: value for key, value in saved["started_with"].items() if key in CHANGEABLE}
    if key and first_difference(saved | first, given, ()):
        what = "other content in its files" if "sha256" in key else f"another {key}"
        raise FolderInUseError(
            f"{folder} already holds a run, with {what}. Continue it with"
            f" `evogym-search resume {folder}`, or give another run_dir."
        )


def as_resume_left_it(saved: dict[str, Any], given: Config) -> Config:
    """The run may be someone else's, so all that can name code is as it was given now."""
    left = parse_config(saved)
    changed = {key: getattr(left, key) for key in CHANGEABLE if key != "code_sha256"}
    digests = left.code_sha256 and given.code_sha256
    return replace(given, **changed, code_sha256=digests, started_with=left.started_with)


def with_budgets_of(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Budgets among the changes replace all earlier ones."""
    budgets = {key: changes.get(key) for key in BUDGETS}
    return settings | budgets if set(changes) & set(BUDGETS) else settings


def _renamed(settings: Any, old: str, new: str) -> Any:
    if isinstance(settings, dict):
        return {_renamed(k, old, new): _renamed(value, old, new) for k, value in settings.items()}
    if isinstance(settings, list):
        return [_renamed(value, old, new) for value in settings]
    return settings.replace(old, new) if isinstance(settings, str) else settings


def with_moved_code_found(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A Python file that is gone is looked for here, and in and above the run's folder."""
    home = folder.resolve()
    for old, digest in (saved.get("code_sha256") or {}).items():
        if old.endswith(".py") and not Path(old).exists():
            places = (
                p / Path(old).name for p in (Path.cwd(), home, *home.parents[:_FOLDERS_SEARCHED])
            )
            new = next((p for p in places if p.is_file() and code_digest(str(p)) == digest), None)
            if new is None:
                raise ep.InputError(f"the run needs {old}, which is gone. Put it into {folder}.")
            saved = _renamed(saved, old, str(new))
    return saved


def changed_config(saved: dict[str, Any], changes: dict[str, Any]) -> Config:
    before = asdict(parse_config(saved))
    choices = {g: changes[g] for g in GROUPS if isinstance(changes.get(g), str) and g != "render"}
    changes = {key: value for key, value in changes.items() if key not in choices}
    config = parse_config(with_budgets_of(saved, changes), changes)
    config.choices, config.distributed = config.choices | choices, Distributed()
    after = asdict(config)
    if key := first_difference(before, after, CHANGEABLE):
        raise ep.InputError(
            f"resume cannot change {key}. It can change {', '.join(CHANGEABLE)};"
            " for anything else, start a new run."
        )
    changed = {key: before[key] for key in CHANGEABLE if before[key] != after[key]}
    config.started_with = changed | config.started_with
    for source, digest in (config.code_sha256 or {}).items():
        if code_digest(source) != digest:
            raise ep.InputError(
                f"{source} has changed since the run began, so old and new scores could be mixed."
                " Undo the change, or give code_sha256=null to go on all the same."
            )
    return config
