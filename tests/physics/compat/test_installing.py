import json
import subprocess
import sys
from importlib.util import find_spec
from types import ModuleType

import pytest

import evogym_physics as ep
from evogym_physics.compat import install
from evogym_physics.compat.__main__ import main

pytestmark = pytest.mark.usefixtures("undoing_install")

PROGRAM = """
import json, subprocess, sys
from importlib.util import find_spec
import evogym, neighbour
ask = "import importlib.util as u, os; print(u.find_spec('evogym').origin, os.environ['SITE'])"
child = subprocess.check_output([sys.executable, "-c", ask], text=True).split()
print(json.dumps([__name__, sys.argv[1:], evogym.__file__, *child, find_spec("gym")]))
sys.exit(7)
"""


def test_a_module_runs_with_its_arguments_and_no_other_evogym_wins(tmp_path, monkeypatch):
    files = {
        "program.py": PROGRAM,
        "neighbour.py": "",
        "evogym.py": "raise SystemExit('the copy in the project was imported')",
        "site_folder/sitecustomize.py": "import os; os.environ['SITE'] = str(os.getpid())",
    }
    (tmp_path / "site_folder").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site_folder"))
    command = sys.executable, "-m", "evogym_physics.compat", "-m", "program", "--v1", "-m", "a b"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        name, arguments, here, in_child, site_ran_in, gym = json.loads(process.stdout.read())
    assert (process.returncode, name, arguments) == (7, "__main__", ["--v1", "-m", "a b"])
    assert here == in_child
    assert "stand_ins" in here
    assert int(site_ran_in) != process.pid  # the child ran the system's sitecustomize too
    assert gym is None


SAVING_AT_EXIT = """
import atexit, pickle, sys
class Checkpoint: ...
atexit.register(lambda: print(sys.argv[0], type(pickle.loads(pickle.dumps(Checkpoint())))))
import gym
"""


def test_a_script_is_main_to_the_very_end_and_is_told_of_version_1(tmp_path):
    (tmp_path / "train.py").write_text(SAVING_AT_EXIT)
    command = sys.executable, "-m", "evogym_physics.compat", "train.py"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "train.py <class '__main__.Checkpoint'>\n"
    assert "put --v1" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a script"),
        (["absent.py"], "no file"),
        (["."], "no file"),
        (["-m", "absent.x"], "no module"),
        (["-m", ".x"], "no module"),
        (["-m", "json.absent"], "no module"),
        (["-m", "json.decoder.py"], "no module"),
        (["-m", "email"], "no module 'email.__main__'"),
    ],
)
def test_a_bad_command_is_named(arguments, cause, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["compat", *arguments])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert cause in capsys.readouterr().err


def test_nothing_is_called_evogym_until_it_is_asked_for(monkeypatch):
    assert find_spec("evogym") is None
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "evogym", ModuleType("evogym"))
        with pytest.raises(ep.InputError, match="another evogym is imported already"):
            install()
    install()
    import evogym  # noqa: F401

    install()
    with pytest.raises(ep.InputError, match="once"):
        install(v1=True)
