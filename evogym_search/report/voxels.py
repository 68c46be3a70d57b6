"""Bodies as text such as `|033|124|`, and their colours, which are those of the GIFs."""

import numpy as np

import evogym_physics as ep

NAMES = {
    ep.RIGID: "rigid",
    ep.SOFT: "soft",
    ep.H_ACT: "horizontal actuator",
    ep.V_ACT: "vertical actuator",
    ep.FIXED: "fixed",
    ep.CONTRACTILE: "contractile",
}
COLOURS = {ep.EMPTY: (255, 255, 255)} | ep.VOXEL_COLORS


def body_grid(body: str) -> np.ndarray:
    """(H, W) voxel codes, top row first."""
    digits = np.frombuffer(body.replace("|", "").encode(), np.uint8)
    return (digits - ord("0")).reshape(body.count("|") - 1, -1)
