"""Bodies as text such as `|033|124|`, and their colours, which are those of the GIFs."""

import re

import numpy as np

from evogym_physics.render import colors
from evogym_physics.world import voxels

BODY_EXAMPLE = "a body such as |033|124|"
_BODY = re.compile(r"\|([0-6]+\|)+")

NAMES = {
    voxels.RIGID: "rigid",
    voxels.SOFT: "soft",
    voxels.H_ACT: "horizontal actuator",
    voxels.V_ACT: "vertical actuator",
    voxels.FIXED: "fixed",
    voxels.CONTRACTILE: "contractile",
}
COLOURS = {
    voxels.EMPTY: (255, 255, 255),
    voxels.RIGID: colors.ROBOT_PASSIVE[0],
    voxels.SOFT: colors.ROBOT_PASSIVE[1],
    voxels.FIXED: colors.FIXED_BANDS[0],
} | {code: neutral for code, (_, neutral, _) in colors.ACTUATOR_SHADES.items()}


def is_body(text: str) -> bool:
    return bool(_BODY.fullmatch(text)) and len(set(map(len, text[1:-1].split("|")))) == 1


def body_grid(body: str) -> np.ndarray:
    """(H, W) voxel codes, top row first."""
    digits = np.frombuffer(body.replace("|", "").encode(), np.uint8)
    return (digits - ord("0")).reshape(body.count("|") - 1, -1)


def body_text(grid: list[list[int]]) -> str:
    return "|" + "".join("".join(map(str, row)) + "|" for row in grid)
