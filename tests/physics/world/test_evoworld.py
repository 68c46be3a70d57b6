import numpy as np
import pytest

from evogym_physics.errors import InputError
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject


@pytest.fixture
def world():
    world = EvoWorld()
    world.add_from_array("ground", [[5] * 6], 0, 0)
    world.add_from_array("robot", [[3, 0], [1, 4]], 1, 1)
    return world


def test_an_object_keeps_its_empty_borders_and_counts_y_upward():
    obj = WorldObject.from_array("robot", [[0, 0, 0], [0, 3, 1]])
    assert obj.grid_size == (3, 2)
    assert obj.get_structure().tolist() == [[0, 0, 0], [0, 3, 1]]
    assert obj.grid.tolist() == [[0, 3, 1], [0, 0, 0]]
    assert obj.get_connections().tolist() == [[4], [5]]
    assert obj.neighbors == {(1, 0): [(2, 0)], (2, 0): [(1, 0)]}


def test_explicit_links_are_kept_once_each():
    obj = WorldObject.from_array("box", np.ones((2, 2)), [[3, 1, 0, 2], [1, 0, 1, 0]])
    assert obj.get_connections().tolist() == [[0, 0, 1], [1, 2, 3]]


def test_an_object_is_independent_of_its_input_its_copies_and_its_world():
    structure = np.array([[3, 1]], dtype=np.int32)
    obj = WorldObject.from_array("robot", structure)
    world, twin = obj.to_world(), obj.copy()
    structure[:] = 2
    obj.get_structure()[:] = 2
    obj.translate(2, 3)
    assert obj.get_structure().tolist() == [[3, 1]]
    assert (obj.get_pos(), twin.pos, world.objects["robot"].pos) == ((2, 3), (0, 0), (0, 0))
    with pytest.raises(ValueError, match="read-only"):
        obj.grid[0, 0] = 2


def test_mirroring_an_object_flips_its_cells_links_and_position():
    obj = WorldObject.from_array("hook", [[1, 2], [3, 4]], [[0, 0, 2], [1, 2, 3]])
    obj.set_pos(1, 4)
    mirror = obj.mirrored(10)
    assert mirror.pos == (7, 4)
    assert mirror.get_structure().tolist() == [[2, 1], [4, 3]]
    assert mirror.get_connections().tolist() == [[0, 1, 2], [1, 3, 3]]


@pytest.mark.parametrize(
    ("right", "left"),
    [
        ([7], [8]),
        ([9], [10]),
        ([11, 12], [13, 14]),
        ([16, 15], [18, 17]),
        ([19, 20, 21], [22, 23, 24]),
        ([25, 26, 27], [28, 29, 30]),
    ],
)
def test_a_mirrored_ramp_is_the_complete_ramp_of_the_other_hand(right, left):
    assert WorldObject("ramp", [right]).mirrored(3).get_structure().tolist() == [left]
    assert WorldObject("ramp", [left]).mirrored(3).get_structure().tolist() == [right]


def test_the_grid_grows_to_fit_and_prints_top_row_first(world, capsys):
    assert world.grid_size == (6, 3)
    assert world.grid.tolist() == [[5] * 6, [0, 1, 4, 0, 0, 0], [0, 3, 0, 0, 0, 0]]
    world.pretty_print()
    assert capsys.readouterr().out.splitlines() == [
        "2 | . H . . . .",
        "1 | . R V . . .",
        "0 | F F F F F F",
        "    0 1 2 3 4 5",
    ]


def test_the_robot_is_the_first_object_with_an_actuator(world):
    assert world.get_robot().name == "robot"
    assert world.remove_object("robot").pos == (1, 1)
    assert world.get_robot() is None
    world.add_from_array("next", [[6]], 1, 1)  # on a cell that was just freed
    assert world.get_robot().name == "next"


def test_empty_entries_may_cover_other_objects(world):
    world.add_from_array("pebble", [[1]], 2, 2)
    world.add_from_array("arch", [[5, 5, 5, 5], [5, 0, 0, 5], [5, 0, 0, 5]], 0, 1)
    assert world.grid[1:3, :4].tolist() == [[5, 1, 4, 5], [5, 3, 1, 5]]


@pytest.mark.parametrize(
    ("name", "structure", "x", "y", "cause"),
    [
        ("box", [[1, 1]], 2, 1, r"'box' overlaps object 'robot' at the cell \(2, 1\)"),
        ("robot", [[1]], 9, 9, "already has an object named 'robot'"),
        ("box", [[1]], -1, 3, "negative"),
        ("box", [[1]], 4.5, 3, "whole"),
        ("box", [[31]], 4, 3, "unknown voxel code 31"),
        ("box", [[0]], 4, 3, "0 voxels"),
        (7, [[1]], 4, 3, "string"),
        ("box", [[1]], 10**12, 3, "too large"),
        ("box", np.broadcast_to(1, (10**6, 10**6)), 0, 3, "too large"),
        ("box", np.ones((400, 400)), 0, 3, "160000 voxels"),
        ("box", np.ones((250, 400)), 0, 3, "over 100000 voxels"),
    ],
)
def test_a_refused_object_leaves_the_world_as_it_was(world, name, structure, x, y, cause):
    before = world.to_json_dict()
    with pytest.raises(InputError, match=cause):
        world.add_from_array(name, structure, x, y)
    assert world.to_json_dict() == before


def test_moving_keeps_the_order_and_refuses_overlaps(world):
    world.translate_object("ground", 1, 0)
    assert list(world.get_objects()) == ["ground", "robot"]
    assert world.grid[0].tolist() == [0] + [5] * 6
    with pytest.raises(InputError, match="overlaps"):
        world.move_object("robot", 1, 0)
    assert world.objects["robot"].pos == (1, 1)
    with pytest.raises(InputError, match=r"no object named 'box'.*ground"):
        world.move_object("box", 0, 0)


def test_mirroring_a_world_flips_its_grid_and_undoes_itself(world):
    world.remove_object("ground")  # the grid stays wider than what is left
    np.testing.assert_array_equal(world.mirrored().grid, world.grid[:, ::-1])
    assert world.mirrored().mirrored().to_json_dict() == world.to_json_dict()
