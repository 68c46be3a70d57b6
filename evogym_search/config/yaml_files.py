"""Reading YAML, a run's or a user's, with errors that name the file and the line."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import yaml
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins import file_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from evogym_physics import InputError, storage

_MAX_BYTES = 2**20  # a run's settings take 4 kB
_PRESET_GROUPS = "experiment", "recipe", "protocol"  # whose files set keys at the top level
_PACKAGE_LINE = re.compile(r"^[ \t]*#[ \t]*@package[ \t]+(\S+)", re.MULTILINE)


def yaml_text(path: Path) -> str:
    data = storage.read_start(path, _MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is over 1 MiB, which no settings need. Check the file.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def yaml_errors_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.reader.ReaderError:  # such as the zero bytes of UTF-16
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, OmegaConfBaseException, ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, yaml.MarkedYAMLError):
            parts = (error.context, error.context_mark), (error.problem, error.problem_mark)
            cause = ", ".join(f"{text} at line {mark.line + 1}" for text, mark in parts if mark)
        raise InputError(f"{path} is not plain, valid YAML: {cause}. Correct it.") from None


def parse_yaml(text: str, path: Path) -> DictConfig:
    with yaml_errors_explained(path), suppress(AssertionError):  # OmegaConf's, for a lone number
        if isinstance(settings := OmegaConf.create(text), DictConfig):
            return settings
    raise InputError(f"{path} holds no settings. Write each on a line, as `key: value`.")


class FileConfigSource(file_config_source.FileConfigSource):
    """Hydra's misses a `# @package` that follows `---`, a comment or a byte order mark.

    It keeps Hydra's name for the class, since the registry of a sweep's worker refuses any other.
    """

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        text = yaml_text(path)
        usual = "_global_" if config_path.partition("/")[0] in _PRESET_GROUPS else None
        package = stated[1] if (stated := _PACKAGE_LINE.search(text)) else usual
        return ConfigResult(
            config=parse_yaml(text, path),
            path=self.full_path(),
            provider=self.provider,
            header={"package": package},
        )


def _load_config(
    repository: ConfigRepository,
    config_path: str,
    load: Callable[..., ConfigResult | None] = ConfigRepository.load_config,
) -> ConfigResult | None:
    """Hydra raises a plain ValueError for a `defaults` list that it cannot read."""
    try:
        return load(repository, config_path)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"the config {config_path} has a mistake under `defaults`: {error}."
            " Write each on a line, as `- override /task: Walker-v0`."
        ) from None


@contextmanager
def hydra_reading_our_way() -> Iterator[None]:
    Plugins.instance()  # which registers Hydra's own sources, once
    with (
        mock.patch.dict(SourcesRegistry.instance().types, file=FileConfigSource),
        mock.patch.object(ConfigRepository, "load_config", _load_config),
    ):
        yield
