"""The champions' GIFs, as many as a page can carry."""

import io
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from evogym_physics import InputError
from evogym_physics.storage import read_start
from evogym_search.files import names
from evogym_search.files.champion import load_champion
from evogym_search.report.grouping import Group
from evogym_search.report.runs import Run

MOST_BYTES = 15 * 10**6  # of all the GIFs, which the page's base64 makes a third larger
_MOST_RENDERED = 4  # each takes seconds, mostly to compile


def _read_gif(path: Path) -> bytes:
    data = read_start(path, -1)
    try:
        Image.open(io.BytesIO(data), formats=["GIF"]).load()
        is_whole = data.endswith(b";")
    except (OSError, ValueError, Image.DecompressionBombError):
        is_whole = False
    if not is_whole:
        raise InputError(f"{path} is damaged. Delete it, and the report draws the champion anew.")
    return data


def _render_gif(champion: Path) -> bytes:
    with TemporaryDirectory() as folder:
        gif = Path(folder, names.GIF)
        try:
            load_champion(champion).render(gif)
        except RuntimeError as error:  # the simulator's trouble must not cost the whole page
            raise InputError(f"{champion} cannot be replayed: {error}") from None
        return gif.read_bytes()


def champion_gifs(groups: Sequence[Group]) -> dict[Run, bytes]:
    """Every group's fittest run comes first, then every group's second, while there is room."""
    places = {
        run: place
        for group in groups
        for place, run in enumerate(sorted(group.runs, key=lambda run: run.rank))
        if run.has_current_summary and run.scores.body
    }
    gifs, room, rendered = {}, MOST_BYTES, 0
    for run in sorted(places, key=places.__getitem__):
        gif = None
        if (run.folder / names.GIF).exists():
            gif = run.read(names.GIF, _read_gif)
        elif rendered < _MOST_RENDERED and (run.folder / names.CHAMPION).exists():
            gif = run.read(names.CHAMPION, _render_gif)
            rendered += 1
        if gif and len(gif) <= room:
            gifs[run] = gif
            room -= len(gif)
    return gifs
