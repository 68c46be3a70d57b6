"""Starts the studio and a browser, and uses the page as a person does. Its tests share this."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from evogym_search.files import names

# Without these, Chromium calls its makers' servers.
_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
_MARGIN, _MOST_SCALE = 48, 40  # pixels, as in `Viewport.fit`

Place = tuple[float, float]


class Server(NamedTuple):
    folder: Path
    address: str
    process: subprocess.Popen[str]


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "evogym_search", "studio", str(folder), "--no-browser"]
    with subprocess.Popen([*command, "--port=0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            found = next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))
            yield Server(folder, found[0], process)
        finally:
            process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
            process.communicate()


def find_chromium() -> str | None:
    """The build without windows, if there is one: it starts in a fraction of the time."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium")


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = find_chromium()
        with playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser:
            yield browser


class Designer:
    """Places are cells. A whole number is the middle of its cell, and a half is an edge."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._wait_for_start()

    def _wait_for_start(self) -> None:
        """A page that has loaded still has to hear from the server."""
        self.page.wait_for_selector("#tools button", state="attached")

    def reload(self) -> None:
        self.page.reload()
        self._wait_for_start()

    def press(self, name: str) -> None:
        """The button of that name, in the dialog on top if that has one."""
        labels = f':text-is("{name}"), [aria-label="{name}"]'
        buttons = f"button:visible:is({labels}), button > :is({labels}):visible"
        self.page.locator(buttons).last.click()

    def go(self, view: str) -> None:
        self.page.click(f"#to-{view}")
        self.page.wait_for_selector(f"main#{view}")

    def choose_run(self, name: str) -> None:
        self.page.locator("#runs").get_by_text(name).click()
        self.page.locator("#run").get_by_role("heading", name=name).wait_for()

    def wait_for_board(self) -> None:
        """Until it is shown, and has taken the size of its place."""
        self.page.wait_for_function(
            """() => {
              const { width, clientWidth } = document.getElementById("board");
              return width === Math.round(clientWidth * devicePixelRatio);
            }"""
        )

    def pixels(self, *places: Place) -> list[Place]:
        """After zooming to the whole grid."""
        self.wait_for_board()
        box, *sides = self.page.evaluate(
            """() => {
              const board = document.getElementById("board");
              document.querySelector("[aria-label='Show the whole grid']").click();
              const side = (name) => document.getElementById(`grid-${name}`).valueAsNumber;
              const box = board.getBoundingClientRect();
              return [[box.x, box.y, box.width, box.height], side("width"), side("height")];
            }"""
        )
        corner, size = np.reshape(box, (2, 2))
        scale = min(*((size - _MARGIN) / sides), _MOST_SCALE)
        offsets = (np.add(places, 0.5) - np.divide(sides, 2)) * [scale, -scale]
        return [(x, y) for x, y in (corner + size / 2 + offsets).tolist()]

    def drag(self, *places: Place, **options: Any) -> None:
        first, *others = self.pixels(*places)
        self.page.mouse.move(*first)
        self.page.mouse.down(**options)
        for pixel in others:
            self.page.mouse.move(*pixel)
        self.page.mouse.up(**options)

    def keys(self, keys: str) -> None:
        for key in keys.split():
            self.page.keyboard.press(key)

    def resize(self, width: int, height: int) -> None:
        self.enter("Width", width)
        self.enter("Height", height)

    def enter(self, label: str, value: object) -> None:
        field = self.page.get_by_label(label, exact=True).last
        field.fill(str(value))
        field.blur()

    def open(self, title: str, kind: str = "Tasks") -> None:
        self.press("Open")
        if kind != "Tasks":
            self.press(kind)
        self.page.locator("dialog").get_by_text(title, exact=True).click()
        self.page.wait_for_selector("dialog", state="detached")

    def start_anew(self) -> None:
        """In place of a drawing that is not saved."""
        self.press("New")
        self.press("Replace")
        self.page.wait_for_selector("dialog", state="detached")

    def draw_tutorial(self) -> None:
        """The walker and the ground of docs/tutorial/studio.md."""
        self.keys("5 f")
        self.drag((0, 0), (39, 0))
        self.drag((18, 1), (39, 1))
        self.drag((28, 2), (39, 2))
        self.keys("3")
        self.drag((2, 3), (6, 4))
        self.keys("4 b")
        self.drag((2, 1), (2, 2))
        self.drag((6, 1), (6, 2))


def make_run(folder: Path, like: Path, generations: int, population: int) -> None:
    """A run of made-up robots that is still under way, with the settings of another run."""
    folder.mkdir(parents=True)
    shutil.copy(like / names.CONFIG, folder)
    rng, count = np.random.default_rng(0), generations * population
    cells = np.full((count, 5, 6), ord("|"), np.uint8)
    cells[:, :, 1:] = rng.integers(ord("1"), ord("5"), (count, 5, 5))
    bodies = np.strings.add(cells.reshape(count, -1).view("S30").ravel().astype(str), "|").tolist()
    born = np.arange(count) // population
    scores = (np.sqrt(born + 1) + rng.random(count)).tolist()
    parents = (born - 1) * population + rng.integers(population, size=count)
    with (folder / names.INDIVIDUALS).open("w") as stream:
        stream.write("id,parents,generation,operator,body,reward,fitness,status,steps\n")
        rows = zip(parents.tolist(), born.tolist(), bodies, scores, strict=True)
        for id_, (parent, generation, body, score) in enumerate(rows):
            made = f"{parent},{generation},mutation" if generation else ",0,random"
            stream.write(f"{id_},{made},{body},{score},{score},time_limit,500\n")
    with (folder / names.METRICS).open("w") as stream:
        stream.write(
            "generation,episodes,env_steps,seconds,best_fitness,mean_fitness,best_reward,best_body\n"
        )
        best = 0
        for generation in range(generations):
            end = (generation + 1) * population
            best = max(best, *range(end - population, end), key=scores.__getitem__)
            measures = scores[best], scores[end - 1], scores[best], bodies[best]
            row = generation, end, 500 * end, generation / 10, *measures
            stream.write(",".join(map(str, row)) + "\n")
