"""What a lab brings: its own parts, fitness, cases, rules and bodies."""

import json
import shutil
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.run.final import choose_champion
from evogym_search.run.state import SearchState
from helpers import random_bodies
from run_helpers import SMALL, outcome, rows, summary

BODIES = random_bodies(5)
MINE = """
import numpy as np
import evogym_search as es

def both(measures):
    return np.column_stack([measures.reward, -measures.energy])

def busy(measures):
    return measures.energy

def broken(measures):
    return measures.colour

def has_a_rigid_corner(body):
    return body[-1, 0] == 1

def forgetful(body):
    body.any()

def rising(generation, rng):
    return [es.Case(max_steps=5 + generation), es.Case(offset=(1, 0.5), max_steps=3)]

class Stripes(es.BodyEncoding):
    def genes(self):
        return {"rows": es.Real((self.shape[0], 1, len(self.codes)))}

    def scores(self, genome):
        return genome["rows"].repeat(self.shape[1], axis=1)

class Averaging(es.Strategy):
    def __init__(self, *, spread=0.3, **context):
        super().__init__(**context)
        self.spread, self.mean, self.parents = spread, np.zeros(self.space.dimensions), []

    def ask(self, rng):
        vectors = rng.normal(self.mean, self.spread, (len(self.parents) + 3, len(self.mean)))
        genomes = self.space.from_vectors(vectors)
        return es.Candidates(genomes, [self.parents] * len(vectors), "=mean")

    def tell(self, scored, measures):
        best = scored.best(2)
        self.mean, self.parents = self.space.to_vectors(best.genomes).mean(axis=0), best.ids

    def metrics(self):
        return {"norm": np.linalg.norm(self.mean)}

    def save(self):
        return {"mean": self.mean, "parents": self.parents}

    def load(self, saved):
        self.mean, self.parents = saved["mean"], saved["parents"]

class Pickling(Averaging):
    def save(self):
        return {"me": self}
"""


@pytest.fixture(autouse=True)
def mine(cli):
    Path("mine.py").write_text(MINE)
    np.save("bodies.npy", BODIES)


def test_a_plain_python_strategy_and_encoding_get_logs_and_an_exact_resume(cli):
    settings = *SMALL, "strategy=mine.py:Averaging", "+strategy.spread=1", "body=mine.py:Stripes"
    assert cli(*settings, "generations=4", "run_dir=alone").code == 0
    assert cli(*settings, "generations=2", "run_dir=cut").code == 0
    Path("mine.py").rename("cut/mine.py")
    assert cli("resume", "cut", "generations=4").code == 0
    assert outcome("cut") == outcome("alone")
    last = rows("cut/individuals.csv")[-1]
    assert (last["id"], len(last["parents"].split()), last["operator"]) == ("17", 2, "'=mean")
    assert all(len(set(row)) == 1 for row in last["body"].strip("|").split("|")[1:-1])
    assert float(rows("cut/metrics.csv")[-1]["norm"]) > 0

    Path("cut/mine.py").write_text(MINE + "# edited\n")
    assert "code_sha256=null" in cli("resume", "cut", "generations=5").err
    assert cli("resume", "cut", "generations=5", "code_sha256=null").code == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("fitness=mine.py:broken", "mine.py, line 12: AttributeError"),
        ("fitness=mine.py:absent", "no function or class absent"),
        ("fitness=mine.py:both", "strategy=nsga2"),
        ("controller=mine.py:Stripes", "subclass of evogym_search.Controller"),
        ("strategy=mine.py:Averaging +strategy.typo=1", "strategy.typo"),
        ("strategy=mine.py:Pickling", "no pickles"),
        ("valid=mine.py:forgetful", "True or False"),
        ("start_from=bodies.npy body.max_voxels=5", "body.max_voxels"),
        ("cases.source=mine.py:busy", "a function of (generation, rng)"),
        ("start_from=bodies.npy body=mine.py:Stripes", "body=direct"),
        ("start_from=bodies.npy body.palette=[vertical]", "body.palette lacks"),
        ("cases.bodies=bodies.npy generations=null max_bodies=9", "another budget"),
    ],
)
def test_a_mistake_gets_one_line(cli, settings, message):
    result = cli(*SMALL, "generations=1", *settings.split())
    assert result.code == 2
    assert message in result.err.splitlines()[-1]


def test_several_objectives_leave_a_front_and_a_rule_is_kept(cli):
    settings = "fitness=mine.py:both", "strategy=nsga2", "valid=mine.py:has_a_rigid_corner"
    assert cli(*SMALL, *settings, "generations=6", "run_dir=run").code == 0
    individuals, front = rows("run/individuals.csv"), rows("run/front.csv")
    for row in individuals:
        assert (row["body"][-6] == "1") == (row["status"] != "invalid_body")
    scored = [row for row in individuals if row["status"] != "invalid_body"]
    assert len(scored) > 40
    pairs = sorted((float(row["objective_0"]), float(row["objective_1"])) for row in front)
    assert len(pairs) > 1
    assert [second for _, second in pairs] == sorted((second for _, second in pairs), reverse=True)
    assert pairs[-1][0] == max(float(row["fitness"]) for row in scored)
    assert pairs[0][1] == max(float(row["objective_1"]) for row in scored)


def test_cases_change_by_generation_and_a_descriptor_is_the_users(cli):
    descriptors = "strategy.descriptors=[{measure:'mine.py:busy',low:0,high:40,bins:5},height]"
    settings = "cases.source=mine.py:rising", "cases.starts=2", "strategy=map_elites", descriptors
    assert cli(*SMALL, *settings, "generations=3", "run_dir=run").code == 0
    assert [int(row["steps"]) for row in rows("run/individuals.csv")[::8]] == [16, 18, 20]
    assert summary("run")["episodes"] == 3 * 8 * 4
    for row in rows("run/archive.csv"):
        assert int(row["bin:busy"]) == min(float(row["value:busy"]) // 8, 4)


def test_one_controller_is_scored_on_all_bodies(cli):
    settings = "cases.bodies=bodies.npy", "cases.reducer=min", "protocol=evogym"
    assert cli(*SMALL, *settings, "generations=2", "run_dir=run").code == 0
    written = summary("run")
    assert (written["guard"], len(written["champion"]["reward_by_body"])) == (False, 5)
    best = float(rows("run/metrics.csv")[-1]["best_fitness"])
    assert min(written["champion"]["reward_by_body"]) == best


def test_fresh_episodes_choose_the_champion_and_not_its_luck(cli):
    assert cli(*SMALL, "generations=4", "run_dir=run").code == 0
    config = es.config.parse_config(es.load_champion("run").config)
    with ep.use_precision():
        experiment = es.run.experiment.build_experiment(config, es.inputs.Inputs())
        leaders = es.run.checkpoints.load_checkpoint(Path("run"), experiment).leaders
        pair = leaders.take([0, 0])
        pair.genomes["controller"]["frequency"][0], pair.objectives[0] = 0, 99  # idle, but "lucky"
        state = SearchState(generations=4, leaders=pair._replace(ids=np.array([1, 2])))
        assert choose_champion(experiment.scorer, state, None).ids == [2]
        config.champion.finalists = 1
        assert choose_champion(experiment.scorer, state, None).ids == [1]


TRAINING = "episode_steps=40", "training.rounds=5", "training.samples=8", "training.batch=2"


def test_controllers_are_trained_in_batches_resume_and_can_found_a_search(cli):
    folder = Path("generation_3/structure")
    folder.mkdir(parents=True)
    for number, body in zip((0, 1, 2, 10), BODIES, strict=False):
        np.savez(folder / f"{number}.npz", body, ep.get_full_connectivity(body))
    assert cli("train-controllers", folder.parent, *TRAINING, "run_dir=out").code == 0
    table = rows("out/controllers.csv")
    assert [row["name"] for row in table] == ["0", "1", "2", "10"]
    curves = np.array([[float(row[f"round_{i}"]) for i in range(5)] for row in table])
    assert (np.diff(curves) >= 0).all()
    assert (curves[:, -1] > curves[:, 0]).sum() >= 3
    assert [row["reward"] for row in table] == [row["fitness"] for row in table]

    shutil.rmtree(folder.parent)
    Path("out/controllers/batch_0000001.npz").write_bytes(b"PK")
    assert cli("resume", "out").code == 0
    assert rows("out/controllers.csv") == table
    assert "other content" in cli("train-controllers", "bodies.npy", *TRAINING, "run_dir=out").err
    assert "training.rounds" in cli("train-controllers", "bodies.npy", "generations=3").err

    assert cli(*SMALL, "start_from=out", "generations=2", "run_dir=first").code == 0
    founders = rows("first/individuals.csv")[:4]
    for name in ("body", "reward"):
        assert [row[name] for row in founders] == [row[name] for row in table]
    assert (
        cli(*SMALL, "start_from=first", "generations=1", "strategy=afpo", "run_dir=next").code == 0
    )
    assert float(rows("next/individuals.csv")[0]["reward"]) == es.load_champion("first").reward
    assert es.load_population("first/champion.npz").params["phase"].shape == (1, 5, 5)
    refused = cli("train-controllers", "first", *TRAINING, "controller=knots")
    assert "inherit_controllers=false" in refused.err


def test_a_redefined_function_is_noticed_and_a_budget_that_cannot_be_met_ends(monkeypatch):
    monkeypatch.setattr(es.run.budget, "_MOST_IDLE_GENERATIONS", 3)
    notebook = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    small = {
        "population": 2,
        "episode_steps": 40,
        "max_bodies": 5,
        "pictures": False,
        "run_dir": "run",
    }
    exec("def rule(body): return False", vars(notebook))
    summary = es.search(valid=notebook.rule, **small).summary
    assert (summary["stopped_by"], summary["episodes"]) == ("exhausted", 0)
    exec("def rule(body): return True", vars(notebook))
    with pytest.raises(ep.InputError, match="other content"):
        es.search(valid=notebook.rule, **small)


def test_an_invalid_body_gets_a_row_and_no_score():
    bodies = np.array([BODIES[0], np.eye(5) * 3])
    settings = {"episode_steps": 40, "training": {"rounds": 2, "samples": 8}}
    sound, apart = rows(es.train_controllers(bodies, run_dir="out", **settings))
    assert (sound["status"], apart["status"], apart["env_steps"]) == (
        "time_limit",
        "invalid_body",
        "0",
    )


def as_text(separator):
    return "\r\n\r\n".join("\r\n".join(separator.join(map(str, row)) for row in b) for b in BODIES)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", lambda path: np.save(path, BODIES.astype(float))),
        ("a.npz", lambda path: np.savez_compressed(path, scores=np.ones(5), robots=BODIES)),
        ("a.npz", lambda path: np.savez(path, *BODIES)),
        ("a.json", lambda path: path.write_text(json.dumps(BODIES.tolist(), indent=1))),
        ("a.txt", lambda path: path.write_text("# mine\n\n" + as_text(" ") + "\n\n")),
        (
            "a.csv",
            lambda path: path.write_text(as_text(";").replace("\r\n\r\n", "\n;;;;\n"), "utf-16"),
        ),
        (
            "a.csv",
            lambda path: path.write_text(
                "id,body\n" + "".join(f"1,{es.text.body_text(b)}\n" for b in BODIES)
            ),
        ),
    ],
)
def test_many_bodies_load_as_users_keep_them(name, write):
    write(Path(name))
    np.testing.assert_array_equal(es.load_population(name).bodies, BODIES)


def test_smaller_bodies_keep_their_lower_left_corner_and_bad_files_are_named():
    Path("sizes.json").write_text("[[[3, 4]], [[3], [1]]]")
    assert es.load_population("sizes.json").bodies.tolist() == [[[0, 0], [3, 4]], [[3, 0], [1, 0]]]
    Path("odd.json").write_text("[[[3, 4]], [[3, 2.5]]]")
    Path("empty").mkdir()
    for name, message in (("odd.json", "body 1 .* no voxel code"), ("empty", "no body files")):
        with pytest.raises(ep.InputError, match=message):
            es.load_population(name)
