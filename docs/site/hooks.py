"""MkDocs hooks: the site is laid out as the checkout is, and its API page must be complete."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_CHECKOUT = Path(__file__).parents[2]
_PUBLISHED = (
    *("README.md", "LICENSE", "docs/**/*.md", "docs/**/*.png", "docs/site/*.css"),
    "examples/*.py",
    "physics/evogym_physics/constants.py",
    *("results/benchmark/README.md", "results/benchmark/*/champion.gif"),
    "results/against_paper/*",
)
_API_PAGE = "docs/reference/api.md"
_PUBLIC_MODULES = (
    *("evogym_physics", "evogym_physics.compat", "evogym_physics.gym"),
    *("evogym_search", "evogym_search.strategies"),
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """So that one link, to an example or to the results, works on a git host and on the site."""
    for file in [file for file in files if file.src_dir == config.docs_dir]:
        files.remove(file)
    for path in [path for pattern in _PUBLISHED for path in _CHECKOUT.glob(pattern)]:
        name = path.relative_to(_CHECKOUT).as_posix()
        files.append(File(name, str(_CHECKOUT), config.site_dir, config.use_directory_urls))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """The table of champions links to each task's folder, and a site lists no folders."""
    return re.sub(r"\[(\w+-v\d)\]\(\1\)", r"\1", markdown)


def on_page_content(html: str, page: Page, **_: Any) -> None:
    """The page is made by reading the source, so it is held to what an import really gives."""
    if page.file.src_uri == _API_PAGE:
        public = {f"{m}.{name}" for m in _PUBLIC_MODULES for name in import_module(m).__all__}
        if missing := public - set(re.findall(r'<h\d id="([^"]+)"', html)):
            raise PluginError(f"{_API_PAGE} lacks {', '.join(sorted(missing))}.")
