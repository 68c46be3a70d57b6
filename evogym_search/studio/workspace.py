"""The studio's folder. Every path that the page names passes through here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from evogym_physics import InputError, storage
from evogym_search.files import names
from evogym_search.files.folder import missing_folder, run_folders
from evogym_search.text import natural_order, printable

_OPENED_SUFFIXES = ".json", ".npz", ".npy", ".csv", ".tsv", ".txt"
_RECORDS = {  # of a run, which hold nothing to draw
    *(names.METRICS, names.INDIVIDUALS, names.FOUNDERS, names.INPUTS, names.SUMMARY),
    *(names.SWEEP, names.ERROR, names.CHECKPOINTS, names.KEPT, names.TENSORBOARD),
    *(names.LEARNING, names.POPULATIONS),
}
_MOST_FILES = 2000


class ExistsError(InputError):
    """The user has yet to agree that the file be replaced."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def path(self, name: str) -> Path:
        if "\0" in name or not self.holds(self.root / name):
            raise InputError(
                f"{printable(name)} is outside the studio's folder. Name a file inside it, or start"
                " the studio in a folder that holds both."
            )
        return Path(os.path.realpath(self.root / name))

    def name_of(self, path: Path) -> str:
        return Path(os.path.realpath(path)).relative_to(self.root).as_posix()

    def relative(self, text: str) -> str:
        """With paths as the command line gives them when it is run in the folder."""
        return text.replace(f"{self.root}{os.sep}", "")

    def link_out_of(self, folder: Path) -> Path | None:
        """A link in or below the folder that leads outside, if there is one."""
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink() and not self.holds(Path(entry.path)):
                    return Path(entry.path)
                if entry.name in (names.CHECKPOINTS, names.KEPT) and entry.is_dir():
                    links = (Path(e.path) for e in os.scandir(entry.path) if e.is_symlink())
                    if outside := [link for link in links if not self.holds(link)]:
                        return outside[0]
        return None

    def may_read_run(self, folder: Path) -> bool:
        with suppress(OSError, ValueError):
            return self.holds(folder) and not self.link_out_of(folder)
        return False

    def run(self, name: str) -> Path:
        """A folder whose files may all be read."""
        if not (folder := self.path(name)).is_dir():
            raise InputError(missing_folder(folder))
        if link := self.link_out_of(folder):
            raise InputError(f"{link} leads outside the studio's folder. Copy the file in.")
        return folder

    def runs(self) -> list[str]:
        return [self.name_of(folder) for folder in run_folders(self.root, follow_links=False)]

    def _files(self) -> Iterator[str]:
        for folder, below, files in os.walk(self.root):
            below[:] = sorted((b for b in below if _is_listed(b)), key=natural_order)
            for name in sorted(filter(_is_listed, files), key=natural_order):
                path = Path(folder, name)
                if path.suffix.lower() in _OPENED_SUFFIXES and self.holds(path):
                    yield path.relative_to(self.root).as_posix()

    def files(self) -> list[str]:
        """Those that may hold a body or a world."""
        return list(islice(self._files(), _MOST_FILES))

    def write(self, name: str, content: bytes, *, replace: bool = False) -> None:
        path = self.path(name)
        if path.exists() and not replace:
            raise ExistsError(f"{name} exists.")
        with storage.replacing(path) as stream:
            stream.write(content)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A hidden folder, for readers and writers that need a path."""
        with TemporaryDirectory(prefix=".studio-", dir=self.root) as folder:
            yield Path(folder)


def _is_listed(name: str) -> bool:
    return name[0] != "." and name not in _RECORDS
