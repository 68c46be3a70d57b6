import json
from pathlib import Path

import numpy as np
import pytest

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import get_full_connectivity
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject

FILES = Path(__file__).parent / "files"


def document(width=3, **changes):
    box = {"indices": [4, 1], "types": [3, 1], "neighbors": {"4": [1], "1": [4]}} | changes
    return {"grid_width": width, "grid_height": 2, "objects": {"box": box}}


def cells_and_links(world):
    """Each object's voxels and links in world cells, which cropping does not change."""
    return {
        name: {
            (obj.pos[0] + x, obj.pos[1] + y): (obj.grid[y, x], {(i - x, j - y) for i, j in linked})
            for (x, y), linked in obj.neighbors.items()
        }
        for name, obj in world.objects.items()
    }


def random_world(rng):
    world = EvoWorld()
    for slot in rng.permutation(9)[: rng.integers(1, 5)].tolist():
        shape = rng.integers(1, 6, size=2)
        structure = rng.integers(31, size=shape) * (rng.random(shape) < 0.6)
        structure.flat[rng.integers(structure.size)] = 1
        links = get_full_connectivity(structure)
        kept = links[:, rng.random(links.shape[1]) < 0.8]
        world.add_from_array(f"Stück {slot}", structure, slot % 3 * 5, slot // 3 * 5, kept)
    return world


def test_random_worlds_survive_saving_and_mirroring(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(60):
        world = random_world(rng)
        world.to_json(tmp_path / "world.json")
        loaded = EvoWorld.from_json(tmp_path / "world.json")
        assert cells_and_links(loaded) == cells_and_links(world)
        assert list(loaded.objects) == list(world.objects)
        assert world.mirrored().mirrored().to_json_dict() == world.to_json_dict()


def test_the_format_counts_rows_from_the_bottom_and_lists_links_from_both_ends():
    world = EvoWorld()
    world.add_from_array("box", [[0, 3, 0], [0, 1, 0]], 0, 0)
    assert world.to_json_dict() == document()


def test_an_object_is_cropped_to_its_cells_and_one_end_makes_a_link():
    box = EvoWorld.from_json_dict(document(neighbors={"4": [], "1": [4]})).objects["box"]
    assert box.pos == (1, 0)
    assert box.get_structure().tolist() == [[3], [1]]
    assert box.get_connections().tolist() == [[0], [1]]


def test_links_that_hold_nothing_are_dropped():
    world = EvoWorld.from_json_dict(document(types=[0, 1], neighbors={"4": [1], "1": [1, 4]}))
    assert world.objects["box"].get_connections().shape == (2, 0)


def test_an_object_is_written_before_what_lies_in_its_rectangle():
    world = EvoWorld()
    world.add_from_array("ball", [[1]], 1, 1)
    world.add_from_array("post", [[5]], 5, 0)
    world.add_from_array("pit", [[5, 0, 5], [5, 5, 5]], 0, 0)
    assert list(world.to_json_dict()["objects"]) == ["post", "pit", "ball"]


def test_interlocking_objects_are_still_written():
    world = EvoWorld()
    world.add_from_array("lower", [[1, 0], [1, 0], [1, 1]], 0, 0)
    world.add_from_array("upper", [[1, 1], [0, 1], [0, 1]], 0, 1)
    assert cells_and_links(EvoWorld.from_json_dict(world.to_json_dict())) == cells_and_links(world)


def test_cells_may_lie_above_the_declared_height():
    world = EvoWorld.from_json(FILES / "terrain_above_declared_height.json")
    assert world.grid_size == (40, 6)
    assert [obj.pos for obj in world.objects.values()] == [(0, 5), (22, 4)]
    assert world.grid[5, :20].tolist() == [5] * 10 + [2] * 5 + [5] * 5


def test_ground_need_not_be_fixed():
    world = EvoWorld.from_json(FILES / "terrain_rigid_ground.json")
    assert world.grid.tolist() == [[1] * 40, [0] * 12 + [1, 1] + [0] * 26]


def test_a_single_object_loads_only_from_a_file_with_one():
    assert WorldObject.from_json(FILES / "one_object_world.json").grid_size == (5, 4)
    with pytest.raises(InputError, match="2 objects"):
        WorldObject.from_json(FILES / "terrain_rigid_ground.json")


def test_comments_trailing_commas_and_utf16_are_forgiven(tmp_path):
    text = json.dumps(document(), indent=1).replace('"box"', '"a//b,]"')
    path = tmp_path / "world.json"
    path.write_text(f"// mine\r\n{text[:-1]}, /* end */ }}", encoding="utf-16")
    assert list(EvoWorld.from_json(path).objects) == ["a//b,]"]


def test_a_file_that_does_not_fit_adds_nothing():
    world = EvoWorld()
    world.add_from_array("post", [[5]], 12, 1)
    with pytest.raises(InputError, match=r"rigid_ground.json.*'obstacle' overlaps object 'post'"):
        world.add_from_json(FILES / "terrain_rigid_ground.json")
    assert list(world.objects) == ["post"]


def far_corners(offset):
    cells = [offset, 4096**2 - 1 - offset]
    return {"indices": cells, "types": [5, 5], "neighbors": {str(cell): [] for cell in cells}}


BAD_WORLDS = {
    'no "grid_width"': [],
    'no "objects"': {"grid_width": 1, "grid_height": 1},
    "not a map": document() | {"objects": []},
    "grid_width is 0": document(width=0),
    "grid_width is 1000000000": document(width=10**9),
    "at most 4096 rows": document(indices=[10**30, 1]),
    "is -1": document(indices=[-1, 1]),
    "index 1 twice": document(indices=[1, 1]),
    "2 indices and 1 types": document(types=[1]),
    "type of 4 is 31": document(types=[31, 1]),
    "type of 4 is True": document(types=[True, 1]),
    "wrong kind": document(neighbors=[]),
    "no voxels": document(indices=[], types=[], neighbors={}),
    "for the index 1": document(neighbors={"4": [1]}),
    "links 4 to 5": document(neighbors={"4": [5], "1": []}),
    "for '5'": document(neighbors={"4": [], "1": [], "5": []}),
    "Correct grid_width": document(width=4),
    "over 100000 cells": document(indices=[0] * 100_001, types=[1] * 100_001),
    "far apart": document(4096) | {"objects": {"a": far_corners(0), "b": far_corners(1)}},
    "not valid JSON.*line 1": json.dumps(document())[:-9],
    "nested too deeply": "[" * 100_000,
    "'box' twice": '{"objects": {"box": {}, "box": {}}}',
}


@pytest.mark.parametrize("cause", BAD_WORLDS)
def test_bad_worlds_are_refused_by_file_and_cause(tmp_path, cause):
    content = BAD_WORLDS[cause]
    path = tmp_path / "mine.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(InputError, match=f"mine.json.*{cause}"):
        EvoWorld.from_json(path)
