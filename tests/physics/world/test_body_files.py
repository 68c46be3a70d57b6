import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from evogym_physics.errors import InputError
from evogym_physics.world.bodies import get_full_connectivity
from evogym_physics.world.body_files import load_body, load_robot
from evogym_physics.world.evoworld import EvoWorld

FILES = Path(__file__).parent / "files"
BODY = [[0, 3, 3, 3, 0], [1, 2, 4, 2, 1], [4, 0, 0, 0, 4], [3, 0, 0, 1, 3]]
CUT = get_full_connectivity(BODY)[:, 1:]  # one link fewer, still in one piece


def table(separator=" ", end="\n", cell="{}"):
    return "".join(separator.join(map(cell.format, row)) + end for row in BODY)


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def zipped(name, content, compression=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def npy_header(shape):
    header = {"descr": "<i8", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "mine.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "name",
    [
        "body_key.json",
        "leading_space.txt",
        "named.npz",
        "one_object_world.json",
        "plain.npy",
        "positional.npz",
        "printed.txt",
        "robot_key.json",
        "savetxt.txt",
        "spreadsheet.csv",
    ],
)
def test_every_sample_holds_the_same_robot(name):
    body, connections = load_robot(FILES / name)
    assert body.dtype == np.int32
    assert body.tolist() == BODY
    np.testing.assert_array_equal(connections, get_full_connectivity(BODY))


SAME_BODY = {
    "commas": table(", ", "\r\n"),
    "tabs": table("\t", "\r"),
    "tabs among spaces": table().replace(" ", "\t", 2),
    "trailing separators": table(",", ",,\n"),
    "matlab rows": table(" ", ";\n"),
    "double spaced": table(end="\r\r\n"),
    "decimal commas": table(";", cell="{},0"),
    "quoted": table(",", cell='"{}"'),
    "packed": table(""),
    "comments": "# 5 wide\n" + table(end=" # [1, 2]\n// next\n"),
    "title and header": "Robot 12\n\na,b,c,d,e\n" + table(","),
    "pandas": ",0,1,2,3,4\n0,0,3,3,3,0\n1,1,2,4,2,1\n2,4,0,0,0,4\n3,3,0,0,1,3\n",
    "markdown": "```\n|a|b|c|d|e|\n|--|--|--|--|--|\n" + table("|", "|\n") + "```\n",
    "utf-16": table("\t").encode("utf-16"),
    "utf-16 unmarked": table().encode("utf-16-be"),
    "utf-32": table().encode("utf-32"),
    "cp1252": ("# Läufer\n" + table()).encode("cp1252"),
    "json list": json.dumps(BODY, indent=2),
    "json with a name": json.dumps({"robot": "walker", "body": BODY}),
    "repr": repr(np.array(BODY, dtype=np.float32)),
    "python": f"body = np.array({BODY})",
    "column-major npy": saved(np.save, np.asfortranarray(BODY, dtype=">f4")),
    "compressed npz": saved(np.savez_compressed, walker=BODY),
}


@pytest.mark.parametrize("form", SAME_BODY)
def test_other_forms_give_the_same_body(write, form):
    assert load_body(write(SAME_BODY[form])).tolist() == BODY


@pytest.mark.parametrize("body", [[[3]], [[3, 1, 4]], [[3], [1]], [[0, 0], [0, 3], [0, 0]]])
def test_thin_grids_and_empty_borders_keep_their_shape(write, body):
    assert load_body(write(saved(np.savetxt, body, delimiter=","))).tolist() == body


WITH_LINKS = {
    "by position": saved(np.savez, BODY, np.hstack([CUT, CUT[::-1]]).astype(float)),
    "half named": saved(np.savez, BODY, connections=CUT),
    "champion": saved(np.savez, body=BODY, connections=CUT, robot="x", actions=np.ones(2**18)),
    "json": json.dumps({"structure": BODY, "connections": CUT.tolist()}),
}


@pytest.mark.parametrize("form", WITH_LINKS)
def test_explicit_links_are_returned(write, form):
    np.testing.assert_array_equal(load_robot(write(WITH_LINKS[form]))[1], CUT)


def test_a_world_gives_its_only_robot(tmp_path):
    world, path = EvoWorld.from_json(FILES / "terrain_rigid_ground.json"), tmp_path / "world.json"
    world.add_from_array("walker", BODY, 1, 1, CUT)
    world.to_json(path)
    assert [array.tolist() for array in load_robot(path)] == [BODY, CUT.tolist()]
    world.add_from_array("rival", BODY, 20, 1)
    world.to_json(path)
    with pytest.raises(InputError, match=r"several robots.*walker.*rival"):
        load_robot(path)


BAD_FILES = {
    "2 pieces": "3 0 3",
    "no actuator": "1 2",
    "unknown voxel code 9": "3 9",
    "ragged: row 2 has 1": "3 3\n3",
    "too large: 1 rows by 65": "3 " * 65,
    "too large for a grid": "3 " * 2**20,
    "is empty": "\n",
    "no numbers": "# nothing yet",
    "line 1 has 'O'": "O 3\n3 3",
    "line 1 has 'NaN'": "NaN 3\n3 3",
    "line 1 has '#REF!'": "#REF!;3\n3;3",
    "line 1 has '3 3'": "3 3\n3,3",
    "line 2 has a blank cell": "3,3\n,3",
    "one body or two": table() + "\n" + table(),
    "first row that counts": "0,1,2,3,4\n" + table(","),
    "first column that counts": "0,3\n1,3\n2,3\n3,3",
    "may be truncated": str(np.array(BODY))[:-16],
    "several bodies": str(BODY) * 2,
    "not valid JSON": '{"body": [[3, 3]',
    "no body among its keys.*fitness": '{"fitness": 1}',
    "no body among its keys.*'a', 'b', 'c'": saved(np.savez, a=BODY, b=BODY, c=BODY),
    "both 'body' and 'robot'": json.dumps({"body": BODY, "robot": [[3]]}),
    "holds no robot": (FILES / "terrain_rigid_ground.json").read_bytes(),
    r"shape \(40,\)": (FILES / "not_a_body.npy").read_bytes(),
    "connections of shape": saved(np.savez, BODY, BODY),
    "several arrays": saved(np.save, BODY) * 2,
    "binary": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "without NumPy arrays": zipped("sheet1.xml", "<row/>"),
    "too large: it has shape": npy_header((10**6, 10**6)),
    "'body'.* too large": zipped("body.npy", npy_header((2**10, 2**10)) + bytes(2**23)),
    "compressed in a way": zipped("body.npy", saved(np.save, BODY), zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_are_refused_by_name_and_cause(write, cause):
    with pytest.raises(InputError, match=f"mine.dat.*{cause}"):
        load_body(write(BAD_FILES[cause]))


def test_missing_files_folders_and_huge_files_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"nothing.npz does not exist"):
        load_body(tmp_path / "nothing.npz")
    with pytest.raises(InputError, match="is a folder"):
        load_body(tmp_path)
    with (tmp_path / "huge.txt").open("wb") as stream:
        stream.truncate(2**25 + 1)
    with pytest.raises(InputError, match=r"huge.txt is too large"):
        load_body(tmp_path / "huge.txt")


def test_pickles_are_refused_without_being_run(tmp_path, write):
    marker = tmp_path / "unpickled"

    class Tripwire:
        def __reduce__(self):
            return Path.touch, (marker,)

    array = np.array([[Tripwire()]])
    for content in (pickle.dumps(Tripwire()), saved(np.save, array), saved(np.savez, array)):
        with pytest.raises(InputError, match=r"mine.dat.*pickled"):
            load_body(write(content))
    assert not marker.exists()


@pytest.mark.parametrize("name", ["plain.npy", "named.npz", "printed.txt", "body_key.json"])
def test_a_truncated_file_is_never_taken_for_a_smaller_body(write, name):
    content = (FILES / name).read_bytes()
    for length in range(0, len(content) - 1, 7):
        with pytest.raises(InputError, match=r"mine\.dat"):
            load_body(write(content[:length]))
