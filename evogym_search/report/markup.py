"""HTML in which every string is escaped, unless this module made it."""

import base64
import html
import re
from collections.abc import Iterable, Sequence

from evogym_search.text import printable

_VOID = ("img", "meta")


class Html(str):
    """Markup, as opposed to text."""


def _escaped(text: str) -> str:
    return text if isinstance(text, Html) else html.escape(printable(text))


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(map(_escaped, parts)))


def tag(selector: str, /, *children: str, **attributes: str) -> Html:
    """`tag("p.note", "text", aria_label="x")` is `<p aria-label="x" class="note">text</p>`."""
    name, *classes = selector.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    pairs = (f' {key.replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    start = f"<{name}{''.join(pairs)}>"
    return Html(start if name in _VOID else f"{start}{joined(children)}</{name}>")


def data_url(media_type: str, data: bytes) -> Html:
    return Html(f"data:{media_type};base64,{base64.b64encode(data).decode()}")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> Html:
    """The columns after the first `text_columns` hold numbers."""

    def line(name: str, cells: Sequence[str]) -> Html:
        kinds = [name] * text_columns + [f"{name}.number"] * (len(cells) - text_columns)
        return tag("tr", *map(tag, kinds, cells))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div.scrolls", tag("table", tag("thead", line("th", header)), body), tabindex="0")


def savable_figure(svg: bytes, description: str) -> Html:
    url, stem = data_url("image/svg+xml", svg), re.sub(r"[^\w-]+", "_", description)[:120]
    link = tag("a", "Save as SVG", href=url, download=f"{stem}.svg")
    return tag("figure", tag("img", src=url, alt=description), tag("figcaption", link))
