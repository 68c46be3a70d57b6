"""Taking a run's logs back to a checkpoint, and saying which earlier rows they have lost."""

import csv
import logging
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.files.checkpoints import logged_rows
from evogym_search.files.row_counts import shortfall

_REMEDY = "Restore it, or move it away."
_warn = logging.getLogger("evogym_search").warning


class _Survey(NamedTuple):
    """Of the rows that are to stay."""

    rows: Counter[int]  # by generation
    end: int  # of the last, in bytes
    is_ended: bool  # whether the last has its line end
    is_mixed: bool  # whether others lie among them, as when someone has sorted the file
    odd_line: int | None  # the first that is whole and yet no row


def _fields(line: bytes) -> list[str]:
    text = line.decode("utf-8", "replace").strip("\ufeff\0 \r\n")
    try:
        return next(csv.reader([text]))
    except csv.Error:
        return [text]


def _generation(line: bytes, header: list[str]) -> int | None:
    row = _fields(line)
    cell = row[header.index("generation")].strip() if len(row) == len(header) else ""
    return int(cell) if cell.isdecimal() and len(cell) < 19 else None


def _survey(path: Path, header: list[str], generations: int) -> _Survey:
    rows, is_ended, is_mixed, odd_line = Counter[int](), True, False, None
    with path.open("rb") as stream:
        end = place = len(stream.readline())
        for number, line in enumerate(stream, start=2):
            if (generation := _generation(line, header)) is None:
                if line.endswith(b"\n") and line.strip(b",\0 \r\n"):
                    odd_line = odd_line or number
            elif generation < generations:
                rows[generation] += 1
                is_mixed |= place > end
                end, is_ended = place + len(line), line.endswith(b"\n")
            place += len(line)
    return _Survey(rows, end, is_ended, is_mixed, odd_line)


def _keep_generations(path: Path, generations: int, written: int) -> Counter[int]:
    """Gives the number of rows that stay, by generation."""
    with path.open("rb") as stream:
        header = _fields(first := stream.readline())
    if not first.endswith(b"\n") and b"\r" not in first[:-1]:  # cut before its first row
        path.unlink()
        return Counter()
    if "generation" not in header:
        raise ep.InputError(
            f"the columns of {path} were changed, so no row can be added. Save it with commas,"
            " under its first header, or move it away."
        )
    kept = _survey(path, header, generations)
    if kept.odd_line and kept.rows.total() < written:  # and so it is not what a crash left
        raise ep.InputError(f"{path}, line {kept.odd_line} is not as the run wrote it. {_REMEDY}")
    if not kept.is_ended:
        _warn("%s ends without a line end: check the last value of that row.", path)

    if kept.is_mixed:
        with ep.storage.replacing(path) as new, path.open("rb") as old:
            new.write(old.readline())
            for line in old:
                if _generation(line, header) in kept.rows:
                    new.write(line.rstrip() + b"\n")
    else:  # in place, since a run that filled its disk has no room for a copy
        with path.open("r+b") as stream:
            stream.truncate(stream.seek(kept.end))
            stream.write(b"" if kept.is_ended else b"\n")
    return kept.rows


def rewind_logs(folder: Path, generations: int) -> None:
    """Drops the rows from `generations` on, which are about to be run again."""
    if generations == 0:
        for name in names.LOGS:
            (folder / name).unlink(missing_ok=True)
        return
    for name, written in logged_rows(folder, generations).items():
        path = folder / name
        rows = _keep_generations(path, generations, written) if path.exists() else Counter()
        if rows.total() < written:
            bare = [generation for generation in range(generations) if generation not in rows]
            which = (
                bare and f" Generations with no row: {len(bare):,}, from {bare[0]} to {bare[-1]}."
            )
            loss = shortfall(path, rows.total(), written)
            _warn("%s%s No checkpoint holds them, so the run goes on without.", loss, which or "")
