"""user_files.json: a digest of each file that the user's code has read, so that an edit shows."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

import evogym_physics as ep
from evogym_search.config import Config
from evogym_search.files import names
from evogym_search.user_code import file_digest, python_file
from evogym_search.user_reads import files_read_by

USER_FILES_VERSION = 1
_REMEDY = "Restore it, or resume with code_sha256=null to go on unchecked."

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Path's raises for a name that is too long


def _read_digests(path: Path) -> dict[str, str]:
    try:
        saved = json.loads(path.read_bytes())
        version, digests = saved["format_version"], dict(saved["sha256"].items())
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise ep.InputError(f"{path} is not what the run wrote. {_REMEDY}") from None
    ep.storage.check_version(path, version, USER_FILES_VERSION, _REMEDY)
    return digests


class UserFiles:
    """Make it once the run's parts are built. It refuses a file that is not as the run read it."""

    def __init__(self, folder: Path, config: Config) -> None:
        self._path = folder / names.USER_FILES
        self._code = [python_file(source) for source in config.code_sha256 or {}]
        self._digests = _read_digests(self._path) if self._code and self._path.exists() else {}
        self._read = files_read_by(self._code)
        for path in self._digests:
            self._check(path)
        self._update()

    def updated_after(self, work: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        """Code may first read a file, or write one that it has read, in any generation."""

        def work_and_update(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            result = work(*args, **kwargs)
            self._update()
            return result

        return work_and_update

    def _check(self, path: str) -> None:
        """One that the code now reads from another folder is known by its name."""
        others = self._read - self._digests.keys() if path not in self._read else ()
        places = [other for other in others if Path(other).name == Path(path).name]
        places = places or [path] * _is_file(path)
        if places and self._digests[path] not in map(file_digest, places):
            raise ep.InputError(
                f"{places[0]}, which your code reads, has changed since the run began, so old and"
                f" new scores could be mixed. {_REMEDY}"
            )

    def _update(self) -> None:
        read = files_read_by(self._code)
        new, written = read - self._digests.keys(), self._read - read
        self._read = read
        if not (new or written):
            return
        for path in self._digests:
            if not _is_file(path):
                self._check(path)
        kept = {path: digest for path, digest in self._digests.items() if path not in written}
        self._digests = kept | {path: file_digest(path) for path in sorted(new)}
        document = {"format_version": USER_FILES_VERSION, "sha256": self._digests}
        with ep.storage.replacing(self._path) as stream:
            stream.write(json.dumps(document, indent=2).encode() + b"\n")
