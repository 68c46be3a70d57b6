"""Reading a run's CSV files, as it wrote them or as a spreadsheet saved them again."""

import codecs
import csv
import io
import re
import reprlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evogym_physics import InputError
from evogym_physics.storage import read_start
from evogym_search.text import BODY_EXAMPLE, is_body

RESTORE = "Correct it, or restore the file that the run wrote."

_DELIMITERS = ",;\t"
_HEADER_WITHIN = 20  # lines; a spreadsheet's user may have typed a title above it
_PIECE = 2**22  # characters
_GROUPED = re.compile(r"\d[.,\s]\d{3}\b")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?\d+,\d+([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Table:
    path: Path
    cells: dict[str, Sequence[str]]  # by column
    lines: list[int]  # each row's line in the file, from 1
    allows_decimal_commas: bool

    def refusal(self, name: str, row: int, wanted: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.lines[row]}: {name} is"
            f" {reprlib.repr(self.cells[name][row])}, which is not {wanted}. {RESTORE}"
        )

    def numbers(self, name: str) -> np.ndarray:
        """(rows,) float64, NaN where a cell is empty."""
        try:
            return np.array(self.cells[name], float)
        except ValueError:
            return np.array([self._number(name, row) for row in range(len(self.lines))])

    def counts(self, name: str) -> np.ndarray:
        for row, cell in enumerate(self.cells[name]):
            if not cell.isdigit() and _GROUPED.search(cell):  # 32.000 may be 32 or 32000
                raise self.refusal(name, row, "a whole number without separators")
        numbers = self.numbers(name)
        is_count = np.isfinite(numbers) & (numbers >= 0) & (numbers == np.round(numbers))
        if not is_count.all():
            raise self.refusal(name, int(np.argmin(is_count)), "a whole number from 0")
        return numbers

    def texts(self, name: str) -> np.ndarray:
        """(rows,) of str. Equal cells share one string, as most of a long run's bodies do."""
        return np.array([sys.intern(cell.strip()) for cell in self.cells[name]], object)

    def finite_numbers(self, name: str) -> np.ndarray:
        if not (is_finite := np.isfinite(numbers := self.numbers(name))).all():
            raise self.refusal(name, int(np.argmin(is_finite)), "a finite number")
        return numbers

    def bodies(self, name: str, may_be_empty: bool = False) -> np.ndarray:
        """(rows,) of str."""
        bodies = self.texts(name)
        for body in dict.fromkeys(bodies):
            if not (is_body(body) or (may_be_empty and not body)):
                raise self.refusal(name, list(bodies).index(body), BODY_EXAMPLE)
        return bodies

    def _number(self, name: str, row: int) -> float:
        cell = self.cells[name][row]
        if self.allows_decimal_commas and _DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
        try:
            return float(cell.strip() or "nan")
        except ValueError:
            raise self.refusal(name, row, "a plain number") from None


def _read_text(path: Path) -> str:
    data = read_start(path, -1)
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    # A crash can leave zeros at the end of a file, and DOS tools end one with Ctrl-Z.
    return text.rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _find_header(text: str, key: str, path: Path) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter."""
    for above, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            names = [name.strip().strip('"') for name in line.split(delimiter)]
            if key in names and len(names) > 1:
                return above, delimiter
    raise InputError(f"{path} has no header with the column {key}. {RESTORE}")


def read_table(path: Path, required: Sequence[str], whole_rows: float = np.inf) -> Table | None:
    """None if the file has no rows yet.

    A last row without a line end may have been cut anywhere, even inside its last number. It is
    kept only if it has every column and is among the `whole_rows` known to have been written.
    """
    return _parsed(_read_text(path), path, required, whole_rows)


def parse_table(text: str, path: Path, required: Sequence[str]) -> Table | None:
    """As `read_table`, from a part of the file's text."""
    return _parsed(text, path, required, np.inf)


def read_pieces(path: Path, required: Sequence[str]) -> Iterator[Table]:
    """A long table, a few megabytes at a time, since its cells take far more room than its text."""
    text = _read_text(path)
    if "\n" not in text.lstrip():
        return
    lines = _find_header(text, required[0], path)[0] + 1
    head = "".join(f"{line}\n" for line in text[:_PIECE].split("\n")[:lines])
    start, skipped = len(head), 0
    while start < len(text):
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        if table := _parsed(head + text[start:end], path, required, np.inf, skipped):
            yield table
        start, skipped = end, skipped + text.count("\n", start, end)


def _parsed(
    text: str, path: Path, required: Sequence[str], whole_rows: float, skipped: int = 0
) -> Table | None:
    """`skipped` lines of the file, between the header and the rows, are not in the text."""
    if "\n" not in text.lstrip():
        return None
    above, delimiter = _find_header(text, required[0], path)
    body = io.StringIO(text.split("\n", above)[-1])
    above += skipped
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    try:
        header = [name.strip() for name in next(reader)]
        numbered = [(above + reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {above + reader.line_num}: {error}. {RESTORE}") from None

    for name in (*required, *filter(None, header)):
        if header.count(name) != 1:
            fault = "repeats" if name in header else "lacks"
            raise InputError(f"{path} {fault} the column {name}. {RESTORE}")
    rows = {line: row for line, row in numbered if any(map(str.strip, row))}
    width = max(index for index, name in enumerate(header) if name) + 1
    unended = skipped + text.count("\n") + 1
    if unended in rows and (len(rows[unended]) < width or len(rows) > whole_rows):
        del rows[unended]
    for line, row in rows.items():
        if len(row) < width or any(map(str.strip, row[len(header) :])):
            raise InputError(
                f"{path}, line {line}: {len(row)} values under {width} columns. {RESTORE}"
            )
    if not rows:
        return None
    columns = zip(header, zip(*rows.values(), strict=False), strict=False)
    cells: dict[str, Sequence[str]] = {name: column for name, column in columns if name}
    return Table(path, cells, list(rows), allows_decimal_commas=delimiter != ",")
