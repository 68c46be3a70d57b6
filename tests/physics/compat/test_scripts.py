"""Each script prints, on its last line, what it printed on EvoGym 2.0.0: see record_scripts.py."""

import inspect
import json
import math
import pkgutil
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from evogym_physics.compat import install

pytestmark = [
    pytest.mark.usefixtures("native", "undoing_install"),
    pytest.mark.filterwarnings("ignore:.*render.(mode|fps)"),  # EvoGym declares neither
    pytest.mark.filterwarnings("ignore:.*is out of date"),  # gymnasium, of ids such as Carrier-v0
]

HERE = Path(__file__).parent
TOLERANCE = 1e-9  # rounding grows to 1e-11 in these, and any missing rule to over 1e-4
IN_A_PROCESS = {  # and the options that they need
    "08_process_pool": [],
    "15_genetic_algorithm": [],
    "16_vector_environments": [],
    "20_version_1": ["--v1"],
}


def leaves(tree, path=""):
    if not isinstance(tree, dict | list):
        return {path: tree}
    children = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {k: v for key, child in children for k, v in leaves(child, f"{path}/{key}").items()}


@pytest.mark.parametrize("script", sorted(HERE.glob("scripts/*.py")), ids=lambda path: path.stem)
def test_a_script_gives_evogyms_answers(script, capsys):
    if script.stem in IN_A_PROCESS:
        if sys.platform == "win32":
            pytest.skip("it forks")
        command = [sys.executable, "-m", "evogym_physics.compat", *IN_A_PROCESS[script.stem]]
        done = subprocess.run([*command, script], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        printed = done.stdout
    else:
        install()
        runpy.run_path(str(script), run_name="__main__")
        printed = capsys.readouterr().out
    expected = leaves(json.loads(script.with_suffix(".want.json").read_text()))
    assert leaves(json.loads(printed.splitlines()[-1])) == pytest.approx(expected, abs=TOLERANCE)


def test_evogyms_public_names_resolve_and_take_its_arguments():
    install()
    import_module("evogym.envs")
    names = json.loads((HERE / "public_names.json").read_text())
    for name, parameters in (names["own"] | names["imported"]).items():
        if name.endswith(":pkg_resources"):  # setuptools has dropped it
            continue
        ours = pkgutil.resolve_name(name)
        if parameters is not None:
            taken = list(inspect.signature(ours).parameters)
            if name.endswith("Base.render"):  # it takes those of version 1 too
                taken = taken[:1]
            assert taken == parameters, name


def test_a_star_import_brings_evogyms_names_and_none_of_ours():
    install()
    names = json.loads((HERE / "public_names.json").read_text())
    theirs = [name.split(":") for name in {*names["own"], *names["imported"]}]
    anywhere = {name for _, name in theirs} | set(vars(math))  # which grows with Python
    for module in {module for module, _ in theirs}:
        assert set(import_module(module).__all__) <= anywhere, module
    for module, name in theirs:
        if "." not in name and name not in ("envs", "annotations", "pkg_resources"):
            assert name in import_module(module).__all__, module
