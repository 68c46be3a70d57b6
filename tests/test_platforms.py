"""What differs on other systems, as far as it can be tried on this one."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from scikit_build_core.settings.skbuild_read_settings import SettingsReader

from evogym_search import text

CHECKOUT = Path(__file__).parents[1]


def test_an_old_python_is_told_which_one_is_needed(monkeypatch, tmp_path):
    """ruff holds the scripts to what an old Python can load."""
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    import environment

    monkeypatch.setattr(environment, "_FOLDER", tmp_path)
    monkeypatch.setattr(environment, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(sys, "version_info", (3, 9, 6))
    with pytest.raises(SystemExit, match=r"needs Python 3\.11, .* is 3\.9\."):
        environment.install()


@pytest.mark.parametrize(("system", "insists"), [("win32", 0), ("darwin", 0), ("linux", 1)])
def test_an_install_does_without_cmake_where_that_needs_a_compiler(monkeypatch, system, insists):
    monkeypatch.setattr(sys, "platform", system)
    first, second = (
        SettingsReader.from_file(CHECKOUT / "pyproject.toml", state="wheel", retry=has_failed)
        for has_failed in (False, True)
    )
    assert (first.settings.wheel.cmake, second.settings.wheel.cmake) == (True, insists)


@pytest.mark.parametrize(
    ("system", "word", "written"),
    [
        ("nt", r"results\runs\1", r"results\runs\1"),
        ("nt", r"C:\my runs", r'"C:\my runs"'),
        ("nt", "a&b", '"a&b"'),
        ("nt", "body.grid=[4,3]", '"body.grid=[4,3]"'),
        ("posix", "my $run", "'my $run'"),
    ],
)
def test_a_command_to_paste_is_quoted_for_the_systems_shell(monkeypatch, system, word, written):
    monkeypatch.setattr(text, "os", SimpleNamespace(name=system))
    assert text.shell_word(word) == written
