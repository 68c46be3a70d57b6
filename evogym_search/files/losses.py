"""What a run's folder has lost since the run stopped, by the sizes that its summary records."""

import zipfile
from pathlib import Path

from evogym_search.files import names
from evogym_search.files.checkpoints import logged_rows
from evogym_search.files.row_counts import count_rows, shortfall
from evogym_search.files.summary import read_summary

_ENDINGS = {names.GIF: b"\0;", names.PLOT: b"IEND\xaeB`\x82"}


def table_sizes(folder: Path, generations: int) -> dict[str, dict[str, int]]:
    """For the summary. A log's rows include any that were lost before a resume."""
    logged = logged_rows(folder, generations) if generations else {}
    return {
        name: {
            "rows": logged.get(name) or count_rows(path),
            "bytes": path.stat().st_size if path.exists() else 0,
        }
        for name in names.TABLES
        if (path := folder / name).exists() or logged.get(name)
    }


def lost_rows(path: Path) -> str | None:
    """What to say if one of a run's tables is shorter than the run left it."""
    match read_summary(path.parent):
        case {"tables": {path.name: {"rows": int(rows), "bytes": int(size)}}}:
            pass
        case {"generations": int(rows)} if path.name == names.METRICS:  # an older summary
            size = 0
        case _:
            return None
    found = count_rows(path)
    if found >= rows or (found == rows - 1 and _lacks_only_a_line_end(path, size)):
        return None
    remedy = "Restore it" if path.name in names.LOGS else "Resume the run to write it again"
    return f"{shortfall(path, found, rows)} {remedy}."


def _lacks_only_a_line_end(path: Path, size: int) -> bool:
    """Some editors and spreadsheets leave out the last. Only they write carriage returns."""
    data = path.read_bytes() if path.is_file() else b"\n"
    return not data.endswith((b"\r", b"\n")) and (len(data) >= size - 1 or b"\r" in data)


def has_whole_results(folder: Path, pictures: bool) -> bool:
    """Of a run that has a champion."""
    drawn = {folder / name: ending for name, ending in _ENDINGS.items() if pictures}
    return (
        all(zipfile.is_zipfile(folder / name) for name in (names.CHAMPION, names.POPULATION))
        and all(path.is_file() and path.read_bytes().endswith(drawn[path]) for path in drawn)
        and not any(lost_rows(folder / name) for name in names.TABLES)
    )
