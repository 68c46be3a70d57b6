import re

import numpy as np
import pytest

import evogym_physics as ep
from helpers import world_with

RAMPS = [
    *([7], [11, 12], [19, 20, 21], [8], [13, 14], [22, 23, 24]),
    *([9], [16, 15], [25, 26, 27], [10], [18, 17], [28, 29, 30]),
]


def ramp_mesh(world):
    template = ep.compile_world_template(world, None, allow_experimental_slopes=True)
    assert not template.object_templates[0].is_dynamic
    return template.object_templates[0].mesh


def areas_and_centre(mesh):
    x, y = np.moveaxis(mesh.positions[mesh.cell_corners], -1, 0)
    next_x, next_y = np.roll(x, -1, axis=1), np.roll(y, -1, axis=1)
    cross = x * next_y - next_x * y
    moments = [np.sum((x + next_x) * cross), np.sum((y + next_y) * cross)]
    return cross.sum(axis=1) / 2, np.array(moments) / (3 * cross.sum())


@pytest.mark.parametrize("codes", RAMPS)
def test_a_ramp_is_a_triangle_on_the_side_that_its_name_says(codes):
    world, width = world_with(ramp=([codes], 0, 0)), 0.1 * len(codes)
    areas, centre = areas_and_centre(ramp_mesh(world))
    is_up, rises_right = codes in RAMPS[:6], codes in RAMPS[:3] + RAMPS[6:9]
    assert areas.sum() == pytest.approx(width * 0.1 / 2)
    expected = [width * (2 if is_up == rises_right else 1) / 3, 0.1 * (1 if is_up else 2) / 3]
    np.testing.assert_allclose(centre, expected)
    _, mirrored = areas_and_centre(ramp_mesh(world.mirrored()))
    np.testing.assert_allclose(mirrored, [width - centre[0], centre[1]])


def test_each_slopes_name_tells_its_shape():
    names = {
        code: name for name, code in vars(ep.constants).items() if re.match(r"SLOPE\d?_[UD]", name)
    }
    assert set(names) == ep.constants.SLOPE_TYPES
    for index, codes in enumerate(RAMPS):
        kind = ("UP_RIGHT", "UP_LEFT", "DOWN_RIGHT", "DOWN_LEFT")[index // 3]
        areas, _ = areas_and_centre(ramp_mesh(world_with(ramp=([codes], 0, 0))))
        suffixes = ([""], ["_LIGHT", "_HEAVY"], ["_LIGHT", "_MID", "_HEAVY"])[len(codes) - 1]
        expected = [f"SLOPE{len(codes) if len(codes) > 1 else ''}_{kind}{s}" for s in suffixes]
        assert [names[codes[piece]] for piece in np.argsort(areas)] == expected


def test_a_side_is_hidden_only_where_it_is_covered():
    mesh = ramp_mesh(world_with(hill=([[5, 11, 12, 5], [5, 5, 5, 5]], 0, 0)))
    assert mesh.surface_sides[:4].astype(int).tolist() == [
        [0, 1, 1, 1],  # its right side faces the thin end of the ramp
        [0, 0, 1, 0],
        [0, 0, 1, 0],
        [0, 1, 1, 0],
    ]


@pytest.mark.parametrize(
    ("structure", "is_allowed", "message"),
    [
        ([[7]], False, "allow_experimental_slopes=True"),
        ([[7, 2]], True, "only FIXED and slope"),
        ([[5, 11]], True, "incomplete ramp at row 1, column 2"),
        ([[12, 11]], True, "incomplete ramp"),
    ],
)
def test_bad_slopes_are_refused(structure, is_allowed, message):
    world = world_with(ramp=(structure, 0, 0))
    with pytest.raises(ep.InputError, match=message):
        ep.compile_world_template(world, None, allow_experimental_slopes=is_allowed)
