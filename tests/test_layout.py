"""Rules about the checkout that no linter holds."""

import ast
import subprocess
import sys
from pathlib import Path

from evogym_search.files import names

CHECKOUT = Path(__file__).parents[1]


def nodes_in(*folders):
    for path in (path for folder in folders for path in (CHECKOUT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path.relative_to(CHECKOUT).as_posix(), node


def test_every_file_that_defines_a_test_is_collected():
    command = sys.executable, "-m", "pytest", "--collect-only", "--quiet"
    listed = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True)
    collected = {line.partition("::")[0] for line in listed.stdout.splitlines() if "::" in line}
    with_tests = {
        path
        for path, node in nodes_in("tests", "scripts", "examples", "evogym_search", "physics")
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
    }
    assert with_tests == collected


def test_only_the_files_package_knows_what_a_file_is_called():
    known = {name for key, name in vars(names).items() if key.isupper() and "." in name}
    knowing = {
        path
        for path, node in nodes_in("evogym_search")
        if isinstance(node, ast.Constant) and node.value in known
    }
    assert knowing == {"evogym_search/files/names.py"}


def test_nothing_private_is_imported_from_jax():
    imports = [
        (path, ast.unparse(node))
        for path, node in nodes_in("evogym_search", "physics")
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    from_jax = [(path, line) for path, line in imports if line.split()[1].startswith("jax")]
    assert from_jax
    assert [path for path, line in from_jax if "._" in line or " _" in line] == []
