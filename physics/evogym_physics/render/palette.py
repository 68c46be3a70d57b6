"""One palette for all the frames of a GIF, so that colours hold steady."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image

_PACKING = np.array([1, 1 << 8, 1 << 16])


def _histogram(frames: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
    counts: Counter = Counter()
    for frame in frames:
        counts.update({rgb: n for n, rgb in frame.getcolors(frame.width * frame.height) or ()})
    return np.array(list(counts)), np.array(list(counts.values()))


def _choose(colors: np.ndarray, counts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A palette, and each colour's nearest entry in it.

    It keeps adding the colour that is served worst, by pixels times squared error. Unlike median
    cut this averages nothing, so large fills keep their exact colour.
    """
    errors = np.full(len(colors), 3 * 256**2)
    nearest = np.zeros(len(colors), np.uint8)
    chosen: list[int] = []
    while len(chosen) < size and errors.any():
        worst = int(np.argmax(counts * errors))
        offsets = colors - colors[worst]
        distances = np.einsum("ij,ij->i", offsets, offsets)
        nearest[distances < errors] = len(chosen)
        errors = np.minimum(errors, distances)
        chosen.append(worst)
    return colors[chosen], nearest


def _in_flat_fill(packed: np.ndarray) -> np.ndarray:
    """Whether each pixel has a neighbour of its very colour."""
    is_flat = np.zeros(packed.shape, bool)
    across, down = packed[:, 1:] == packed[:, :-1], packed[1:] == packed[:-1]
    is_flat[:, 1:] |= across
    is_flat[:, :-1] |= across
    is_flat[1:] |= down
    is_flat[:-1] |= down
    return is_flat


def with_one_palette(frames: Sequence[Image.Image], size: int, dither: bool) -> list[Image.Image]:
    """RGB frames as indexed ones."""
    colors, counts = _histogram(frames)
    palette, nearest = _choose(colors, counts, size)
    # Pillow's own look-up drops each channel's two lowest bits, and so misses exact colours.
    entry_of = np.zeros(1 << 24, np.uint8)
    entry_of[colors @ _PACKING] = nearest
    packed_palette = (palette @ _PACKING).astype(np.uint32)
    palette_bytes = palette.astype(np.uint8).tobytes()

    indexed = []
    for frame in frames:
        packed = np.frombuffer(frame.tobytes("raw", "RGBX"), "<u4") & 0xFFFFFF
        packed = packed.reshape(frame.height, frame.width)
        entries = entry_of.take(packed)
        image = Image.fromarray(entries)
        image.putpalette(palette_bytes)
        if dither:
            dithered = np.asarray(frame.quantize(palette=image))
            is_kept = _in_flat_fill(packed) | (packed_palette.take(entries) == packed)
            image = Image.fromarray(np.where(is_kept, entries, dithered))
            image.putpalette(palette_bytes)
        indexed.append(image)
    return indexed
