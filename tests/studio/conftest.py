import os
import shutil
import sys
from pathlib import Path

import pytest

from evogym_search.studio.calls import Calls
from evogym_search.studio.jobs import Jobs
from evogym_search.studio.workspace import Workspace
from studio_helpers import MARKUP

CHECKOUT = Path(__file__).parents[2]
STORED = CHECKOUT / "tests/released/07698f7/runs"
PATIENCE_MS = 180_000  # a step may wait for a compilation, on a busy machine
sys.path.append(str(CHECKOUT / "scripts"))  # for studio_driver


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "studio").mkdir()
    return tmp_path / "studio"


@pytest.fixture
def calls(folder):
    return Calls(Workspace(folder), Jobs(folder))


@pytest.fixture
def stored(folder):
    """Copies a released run into the studio's folder."""
    return lambda name: shutil.copytree(STORED / name, folder / name)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    from studio_driver import serving

    folder = tmp_path_factory.mktemp("studio")
    for name in "afpo", "map_elites":
        shutil.copytree(STORED / name, folder / name)
    shutil.copytree(CHECKOUT / "results/benchmark/Carrier-v0", folder / MARKUP)
    with serving(folder) as running:
        yield running


@pytest.fixture(scope="module")
def page():
    """CI installs Chromium, so there a missing one is a failure."""
    from playwright.sync_api import expect

    from studio_driver import chromium, find_chromium

    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        context = browser.new_context(viewport={"width": 980, "height": 560}, has_touch=True)
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def designer(page, server):
    """With no draft. An error in the page, or a request to another origin, fails the test."""
    from studio_driver import Designer

    errors, requests = [], []
    page.goto(f"{server.address}icon.svg")
    page.evaluate("localStorage.clear()")
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.address)
    yield Designer(page)
    assert errors == []
    assert [url for url in requests if server.address.rsplit("/", 2)[0] not in url] == []
