"""How many rows a table has. One that was cut is still valid CSV, so only a count shows it."""

from pathlib import Path

from evogym_search.text import counted

_CHUNK = 2**22  # bytes


def count_rows(path: Path) -> int:
    """Those below the header that have a line end, of any kind. A missing file has none."""
    if not path.is_file():
        return 0
    feeds = returns = 0
    with path.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
    return max(feeds, returns, 1) - 1


def shortfall(path: Path, found: int, written: int) -> str:
    state = f"lacks {written - found:,} of" if path.exists() else "is missing, with"
    return f"{path} {state} the {counted(written, 'row')} that the run wrote."
