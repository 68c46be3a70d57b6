"""Reading users' files: bounded in size, in any common encoding, with errors that name them."""

import codecs
import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from evogym_physics.errors import InputError

FilePath = str | os.PathLike[str]

# The largest legal world takes about 20 MB as JSON indented by four spaces.
MAX_TEXT_BYTES = 32 * 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_ENCODING_OF_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_MARKDOWN_FENCE = re.compile(r"^```\w*+ *+$", re.MULTILINE)
# Strings are matched too, so that what only looks like a comment inside one is left alone.
_STRING = r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])")


def read_start(path: FilePath, size: int) -> bytes:
    """The first `size` bytes of a regular file."""
    file = Path(path)
    try:
        if file.is_dir():
            raise InputError(f"{path} is a folder. Name a file inside it.")
        if not file.exists():
            raise InputError(
                f"{path} does not exist (looked for {file.absolute()}). Check the path."
            )
        if not file.is_file():  # opening a pipe could wait for ever
            raise InputError(f"{path} is not a regular file. Save its content to one.")
        with file.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Check the path and its permissions."
        ) from None


def read_text(path: FilePath) -> str:
    """The text of a file, with "\\n" for every kind of line end."""
    data = read_start(path, MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is too large: over {MAX_TEXT_BYTES // 2**20} MiB, which no body or world "
            "within the limits needs. Check that this is the right file."
        )
    text = _decode(data)
    if text is None or _CONTROL_CHARACTER.search(text):
        raise InputError(
            f"{path} is binary or damaged, where text was expected. "
            "Check that this is the right file, and save it as UTF-8 text."
        )
    # Ctrl-Z is how DOS tools end a file.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")
    text = _MARKDOWN_FENCE.sub("", text)
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it was saved completely.")
    return text


def parse_json(text: str, source: str) -> Any:
    """Parse JSON, forgiving comments and trailing commas but not a key that is given twice."""

    def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
            raise InputError(f"{source} gives the key {key!r} twice. Rename or remove one.")
        return mapping

    try:
        try:
            return json.loads(text, object_pairs_hook=unique_keys)
        except json.JSONDecodeError:
            tidied = _TRAILING_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
            return json.loads(tidied, object_pairs_hook=unique_keys)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        cause = f"{error.msg} (line {error.lineno}, column {error.colno})"
    except (ValueError, RecursionError):
        cause = "it is nested too deeply, or holds a number of thousands of digits"
    raise InputError(
        f"{source} is not valid JSON: {cause}. Correct it, or save it again if it was truncated."
    )


def _blank(match: re.Match[str]) -> str:
    """Keep a string; turn anything else into spaces, so that errors keep their line and column."""
    return match["string"] or re.sub(r"[^\n]", " ", match[0])


def _decode(data: bytes) -> str | None:
    encodings = [name for mark, name in _ENCODING_OF_MARK.items() if data.startswith(mark)][:1]
    if not encodings and b"\0" in data[:2]:  # UTF-16 without a mark, starting with ASCII
        encodings = ["utf-16-le" if data[0] else "utf-16-be"]
    # Legacy encodings can only differ in comments and names, never in a number.
    for encoding in encodings or ["utf-8", "cp1252", "latin-1"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None
