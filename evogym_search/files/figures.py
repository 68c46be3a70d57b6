"""What `report --figures` writes: figures as PDF and SVG, rows as CSV, and tables as LaTeX."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evogym_physics import InputError
from evogym_physics.storage import replacing
from evogym_search.files.figure_style import as_pdf, as_svg
from evogym_search.text import as_cell, printable, shortened

_SUFFIXES = ".pdf", ".svg", ".csv"
_LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "…": r"\dots{}",
    "–": r"\textendash{}",
    "[": "{[}",  # this and the next would be read as part of the \\ before them
    "*": "{*}",
}
_OGONEK = "\u0328"  # which LaTeX's usual font lacks


def csv_cell(value: Any) -> str:
    """A spreadsheet would take -inf for a formula."""
    if isinstance(value, str):
        return as_cell(value)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return (
        repr(float(value)).removesuffix(".0") if value is not None and math.isfinite(value) else ""
    )


def write_rows(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_cell, rows[0]))
    writer.writerows(map(csv_cell, row.values()) for row in rows)
    write_text(path, text.getvalue())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def figure_stems(names: Iterable[str]) -> list[str]:
    """Safe on any file system and in \\includegraphics, and all different."""
    stems: dict[str, str] = {}
    for name in names:
        base = re.sub(r"[^A-Za-z0-9-]+", "_", shortened(name, 120)).strip("_-")
        choices = (f"{base}_{number}" if number > 1 else base for number in count(1))
        stem = next(stem for stem in choices if stem.lower() not in stems)
        stems[stem.lower()] = stem
    return list(stems.values())


def figure_paths(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}{suffix}" for suffix in _SUFFIXES]


def check_free(folder: Path, paths: Iterable[Path], force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --figures a folder.")
    if not force and (taken := [path for path in paths if path.exists()]):
        others = f" and {len(taken) - 1} more" * (len(taken) > 1)
        raise InputError(
            f"it would overwrite {taken[0]}{others}. Give another folder, or --force to do so."
        )


def write_figure(
    folder: Path, stem: str, figure: Figure, rows: Sequence[Mapping[str, Any]]
) -> None:
    pdf, svg, table = figure_paths(folder, stem)
    for path, encode in (pdf, as_pdf), (svg, as_svg):
        with replacing(path) as stream:
            stream.write(encode(figure))
        figure.set_layout_engine("none")  # once is enough
    write_rows(table, rows)


def latex_text(text: str) -> str:
    """A character that pdfLaTeX could not set is given by its number, as in <U+4E2D>."""

    def spelled(character: str) -> str:
        parts = unicodedata.normalize("NFD", character)
        is_latin = character < "\u017f" and parts[0].isascii() and _OGONEK not in parts
        if character in _LATEX or is_latin or character in "ßæÆøØœŒłŁ":
            return _LATEX.get(character, character) + r"\allowbreak{}" * (character in "=/_")
        return rf"\textless{{}}U+{ord(character):04X}\textgreater{{}}"

    words = unicodedata.normalize("NFC", printable(text)).split()
    return re.sub("-(?=-)", "-{}", "".join(map(spelled, " ".join(words))))  # two would make a dash
