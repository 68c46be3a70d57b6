import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from helpers import world_with
from run_helpers import SMALL

CHECKOUT = Path(__file__).parents[2]
STORED_RUN = CHECKOUT / "tests/search/run_version_1"
GAP = [[ep.FIXED] * 9 + [0, ep.FIXED, 0] + [ep.FIXED] * 4]  # with one cell by itself
TASK = f"""
import evogym_physics as ep
world = ep.EvoWorld()
world.add_from_array("ground", {GAP}, 0, 0)
world.add_from_array("box", [[2, 2]], 7, 1)
task = ep.Task(
    id="mine", world=world, spawn=(1, 1), max_steps=40, reward=ep.rewards.push, item="box",
    observation=[lambda view: view.item.centre - view.robot.centre],
)
"""

needs_evogym = pytest.mark.skipif(not os.environ.get("EVOGYM_PYTHON"), reason="needs EvoGym")


@pytest.fixture
def script(monkeypatch, capsys):
    """In this process. It gives the exit code and all that was printed."""
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    from replay_in_evogym import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["replay", *map(str, arguments)])
        return main(), "".join(capsys.readouterr())

    return run


def test_what_is_not_a_champion_gets_one_line(script):
    code, said = script(STORED_RUN / "metrics.csv")
    (line,) = said.splitlines()
    assert code == 2
    assert "metrics.csv" in line


@needs_evogym
@pytest.mark.parametrize("flags", [[], ["--live"]])
def test_evogym_confirms_a_stored_champion(script, flags):
    code, said = script(STORED_RUN, "--json", *flags)
    (row,) = json.loads(said)
    assert code == 0
    assert row["evogym_reward"] == pytest.approx(row["reward"], abs=1e-9)


def test_an_export_has_an_object_for_each_piece_or_is_refused(tmp_path):
    champion = es.load_champion(STORED_RUN)
    world = world_with(ground=(GAP, 0, 0), ground_2=([[2, 2]], 7, 1))
    es.export(replace(champion, world=world), tmp_path)
    exported = ep.EvoWorld.from_json(tmp_path / "world.json")
    exported.remove_object("robot")
    sizes = {name: obj.grid.size for name, obj in exported.objects.items()}
    assert sizes == {"ground": 9, "ground_2": 2, "ground_3": 1, "ground_4": 4}
    np.testing.assert_array_equal(exported.grid[:2], world.grid)

    hooked = world_with(left=([[5, 0], [5, 5]], 10, 0), right=([[5, 5], [0, 5]], 11, 0))
    with pytest.raises(ep.InputError, match="each other's rectangles"):
        es.export(replace(champion, world=hooked), tmp_path / "hooked")
    assert not (tmp_path / "hooked").exists()


@needs_evogym
def test_a_users_task_on_ground_with_a_gap_exports_and_replays_live_if_trusted(cli, script):
    from oracle import Job, OracleError, run_jobs

    Path("mine.py").write_text(TASK)
    senses = "recipe=plain", "controller=global_mlp"
    assert cli("task=mine.py", *senses, *SMALL, "generations=1", "run_dir=run").code == 0
    code, said = script("run", "--live")
    assert (code, "would run" in said, "--trust-code" in said) == (2, True, True)
    for flags in [], ["--live", "--trust-code"]:
        code, said = script("run", "--json", *flags)
        assert (code, json.loads(said)[0]["final_centre_distance"]) == (
            0,
            pytest.approx(0, abs=1e-6),
        )

    champion = es.load_champion("run")
    exported = json.loads(es.export(champion, "out")[1].read_text())
    del exported["objects"]["robot"]
    job = Job(
        world=json.dumps(exported), body=champion.body, spawn=(1, 1), actions=champion.actions
    )
    assert run_jobs([job])[0]["final_centre"] == pytest.approx(champion.final_centre, abs=1e-6)
    with pytest.raises(OracleError, match="must be connected"):
        run_jobs([replace(job, world=json.dumps(champion.world.to_json_dict()))])


@needs_evogym
def test_a_replay_that_disagrees_says_so(script, tmp_path):
    champion = es.load_champion(STORED_RUN)
    replace(champion, reward=champion.reward + 0.1).save(tmp_path / "reward.npz")
    replace(champion, task="mine", final_centre=np.ones(2)).save(tmp_path / "centre.npz")
    code, said = script(tmp_path / "reward.npz", tmp_path / "centre.npz")
    assert code == 1
    assert "DISAGREE: the rewards differ" in said
    assert "DISAGREE: the final centres differ" in said


def test_live_builds_no_nested_target(script, tmp_path):
    champion, nested = es.load_champion(STORED_RUN), {"repeat": {"_target_": "theirs.py:f"}}
    replace(champion, controller=champion.controller | nested).save(tmp_path / "theirs.npz")
    code, said = script(tmp_path / "theirs.npz", "--live")
    assert (code, "would run theirs.py" in said) == (2, True)
