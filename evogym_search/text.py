"""Users' text and numbers, made fit to show."""

import difflib
import math
import os
import re
import shlex
from collections.abc import Iterable

import numpy as np

# XML allows no control characters, and UTF-8 no surrogates, which odd file names give.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?")
_BODY = re.compile(r"\|([0-6]+\|)+")
BODY_EXAMPLE = "a body such as |033|124|"
MISSING = "–"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since paths and dotted names differ at their ends."""
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"


def score_text(score: float) -> str:
    if not math.isfinite(score):
        return MISSING
    return f"{score:.3f}" if 0.01 <= abs(score) < 1e6 or score == 0 else f"{score:.3g}"


def count_text(count: float) -> str:
    return f"{count:,.0f}" if math.isfinite(count) else MISSING


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence for the refusal of a name that does not exist."""
    known = list(dict.fromkeys(known))
    if close := difflib.get_close_matches(name, known, n=3, cutoff=0.5):
        return f"Did you mean {' or '.join(close)}?"
    return f"Use one of {', '.join(known[:20])}{', ...' if len(known) > 20 else '.'}"


def natural_order(text: str) -> list[tuple[float, str]]:
    """Sorts run 2 before run 10, and 0.15 before 0.2."""
    parts = re.split(r"(\d+(?:\.\d+)?(?:e-\d+)?)", text)
    return [(float(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]


def as_cell(text: str) -> str:
    """A spreadsheet would take text that starts with one of =+-@ for a formula."""
    is_formula = text.lstrip().startswith(tuple("=+-@")) and not _NEGATIVE_NUMBER.fullmatch(text)
    return "'" * is_formula + printable(text)


def shell_word(text: str) -> str:
    """As part of a command to paste. cmd.exe takes single quotes for letters."""
    if os.name != "nt":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w+=:./\\-]+", text) else '"' + text.replace('"', '""') + '"'


def body_text(body: Iterable[Iterable[int]]) -> str:
    """Rows from the top, as "|03330|12421|". The bars keep a spreadsheet from reading a number."""
    return "|" + "|".join("".join(map(str, row)) for row in body) + "|"


def body_texts(bodies: np.ndarray) -> list[str]:
    """As `body_text`, for each of (N, H, W)."""
    letters = np.pad(bodies + ord("0"), ((0, 0), (0, 0), (0, 1)), constant_values=ord("|"))
    letters = np.insert(letters.astype(np.uint32).reshape(len(bodies), -1), 0, ord("|"), axis=1)
    texts: list[str] = letters.view(f"U{letters.shape[1]}").ravel().tolist()
    return texts


def is_body(text: str) -> bool:
    return bool(_BODY.fullmatch(text)) and len(set(map(len, text[1:-1].split("|")))) == 1


def body_grid(body: str) -> np.ndarray:
    """(H, W) voxel codes, top row first."""
    digits = np.frombuffer(body.replace("|", "").encode(), np.uint8)
    return (digits - ord("0")).astype(np.int32).reshape(body.count("|") - 1, -1)
