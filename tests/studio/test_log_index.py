import numpy as np
import pytest

from evogym_physics import InputError
from evogym_search.files.individuals import read_log
from evogym_search.files.log_index import index_log

HEADER = "id,parents,generation,operator,body,reward,fitness,status,steps\n"


def rows(seed):
    rng = np.random.default_rng(seed)
    ids = np.cumsum(rng.integers(1, 10 ** rng.integers(1, 9), 50))
    for place, id_ in enumerate(ids):
        parents = " ".join(map(str, rng.choice(ids, rng.integers(4))))
        yield f"{id_},{parents},{place // 7},mutation,|3{place % 5}|,{rng.normal()},-inf,sunk,40\n"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: HEADER + "".join(lines),
        lambda lines: HEADER + "".join(lines) + "99999999999,1",
        lambda lines: HEADER + "".join(lines[::-1]),
        lambda lines: HEADER + "\n".join(lines),
        lambda lines: (HEADER + "".join(lines)).replace("\n", "\r\n"),
        lambda lines: (HEADER + "".join(lines)).replace(",", ";"),
        lambda lines: HEADER + "".join(lines).replace(",mutation", ".0,mutation"),
    ],
)
def test_the_index_gives_what_the_whole_log_does(tmp_path, seed, saved):
    path = tmp_path / "individuals.csv"
    path.write_text(saved(list(rows(seed))), newline="")
    index, log, some = index_log(path), read_log(path), [0, 17, 49]
    np.testing.assert_array_equal(index[:3], log[:3])
    for part, whole in zip(index.take(some), log, strict=True):
        assert part.tolist() == whole[some].tolist()
    assert index.rows_of(np.array([log.id[3], -1, log.id[-1] + 1])).tolist() == [3, -1, -1]


def test_a_last_row_without_a_line_end_counts_once_the_run_has_stopped(tmp_path):
    path = tmp_path / "individuals.csv"
    path.write_text(HEADER + "".join(rows(0)).rstrip())
    assert len(index_log(path).id) == 49
    (tmp_path / "summary.json").write_text("{}")
    assert len(index_log(path).id) == 50


def test_a_damaged_row_is_named_by_its_line(tmp_path):
    path, lines = tmp_path / "individuals.csv", list(rows(0))
    lines[30] = lines[30].replace("|30|", "|3x|")
    path.write_text(HEADER + "".join(lines))
    with pytest.raises(InputError, match="line 32: body"):
        index_log(path).take([30])
    path.write_text(HEADER)
    assert index_log(path) is None
