"""Every ```python and ```sh block of the docs runs. A ```console block is not run.

`mkdocs build` checks the links, and that the API page has every public name.
"""

import re
import shlex
from pathlib import Path

import jax
import pytest

from evogym_search.cli import main
from run_helpers import SHORT_LESSONS, SMALL

CHECKOUT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]
SMALLEST_RUN = [*SMALL, "generations=2"]


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "evogym-search"
    if not arguments or "=" in arguments[0] or arguments[0] == "-m":
        arguments += SMALLEST_RUN  # the last of two values for a key counts
        if re.search("recipe=learn|experiment=paper", line):
            arguments += SHORT_LESSONS
    elif arguments[0] == "resume":
        arguments.append("generations=3")
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 0, line


def test_commands_are_quoted_so_that_any_shell_reads_them():
    """cmd.exe knows no single quotes, and zsh takes bare brackets for a pattern."""
    text = "".join(page.read_text("utf-8") for page in CHECKOUT.glob("docs/**/*.md"))
    commands = re.findall(r"^(?:\$ )?((?:evogym-search|pip|python3?) [^#\n]*)", text, re.MULTILINE)
    assert len(commands) > 50
    assert [line for line in commands if re.search(r"['\[]", re.sub(r'".*?"', "", line))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.usefixtures("undoing_install")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace, was_float64 = page.read_text(encoding="utf-8"), {}, jax.config.jax_enable_x64
    try:
        for language, block in EXAMPLE.findall(text):
            if language == "sh":
                for line in block.splitlines():
                    run_command(line)
            elif file_name := re.match(r"# (\w+\.py)\n", block):
                Path(file_name[1]).write_text(block, encoding="utf-8")
            else:
                exec(compile(block, str(page), "exec"), namespace)
    finally:
        jax.config.update("jax_enable_x64", was_float64)
