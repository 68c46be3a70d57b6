"""Settings given as key=value after a subcommand."""

from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evogym_physics import InputError


def parse_overrides(overrides: list[str]) -> dict[str, Any]:
    settings = OmegaConf.create()
    for override in overrides:
        if "=" not in override.strip("="):
            raise InputError(f"{override!r} is not a setting. Write it as key=value.")
        try:
            settings.merge_with_dotlist([override])
        except (OmegaConfBaseException, yaml.YAMLError):
            raise InputError(f"cannot read the setting {override!r}. Check its value.") from None
    return {str(key): value for key, value in OmegaConf.to_container(settings).items()}  # type: ignore[union-attr]
