"""The studio runs no code that a run names, and reads no files but the run's own."""

from pathlib import Path
from typing import Any

from evogym_physics import InputError
from evogym_search.config import parse_config, trust
from evogym_search.files import names
from evogym_search.files.folder import load_settings


def refuse_code(settings: dict[str, Any], remedy: str) -> None:
    trust.refuse_code(settings, f"But the studio runs no such code. {remedy}")


def saved_settings(run: Path) -> dict[str, Any]:
    """Refuses any that could read otherwise later, or whose inputs would be read from elsewhere."""
    settings = load_settings(run / names.CONFIG)
    trust.refuse_interpolation(settings, run / names.CONFIG)
    config = parse_config(settings)
    has_inputs = config.robot or config.world or config.start_from or config.cases.bodies
    if has_inputs and not (run / names.INPUTS).exists():
        raise InputError(f"{run} lacks {names.INPUTS}, the copy of its inputs. Restore it.")
    return settings
