"""Times the studio in Chromium: an edit until it moves, drawing, and opening a long run."""

import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import Page

from studio_driver import Designer, chromium, make_run, serving
from timing import describe_machine, print_heading, print_row

_LIKE = Path(__file__).parents[1] / "results/benchmark/Walker-v0"
_SIDE = 256

_UNTIL_IT_MOVES = """async () => {
  const began = performance.now();
  document.getElementById("try-it").click();
  const step = document.querySelector("#trial .step");
  do await new Promise(requestAnimationFrame);
  while (!(parseInt(step.textContent) > 0));
  return performance.now() - began;
}"""

# The pointer is down. In each frame it moves on to another cell.
_FRAME_TIMES = """async (pixels) => {
  const board = document.getElementById("board"), times = [];
  for (const [clientX, clientY] of pixels) {
    board.dispatchEvent(new PointerEvent("pointermove", {pointerId: 1, clientX, clientY}));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def _cpu_ms() -> float:
    """Used so far by the server, the browser and its driver."""
    children = psutil.Process().children(recursive=True)
    return 1000 * sum(sum(child.cpu_times()[:2]) for child in children)


def _report(name: str, milliseconds: Sequence[float], cpu_ms: float) -> None:
    figures = *np.percentile(milliseconds, [50, 95, 100]), cpu_ms / len(milliseconds)
    print_row(name, len(milliseconds), *(f"{figure:.0f}" for figure in figures))


def _time_edits(designer: Designer, name: str, cell: tuple[int, int], repeats: int) -> None:
    """The cell is one of the robot's, which changes its material each time."""
    times, cpu = [], 0.0
    for repeat in range(repeats):
        designer.keys(f"{1 + repeat % 2} b")
        designer.drag(cell)
        cpu -= _cpu_ms()
        times.append(designer.page.evaluate(_UNTIL_IT_MOVES))
        cpu += _cpu_ms()
        designer.go("design")
        designer.page.wait_for_timeout(1000)
    _report(f"from Try it to motion, {name}", times, cpu)


def _time_stroke(designer: Designer, name: str, zooms: int, key: str) -> None:
    page = designer.page
    (middle,) = designer.pixels((_SIDE / 2, _SIDE / 2))
    designer.keys(f"{key} b" + " =" * zooms)
    turns = np.linspace(0, 6 * np.pi, 240)
    spiral = np.add(middle, ((120 + 6 * turns) * [np.cos(turns), np.sin(turns)]).T)
    picture = "() => document.querySelector('#objects canvas').toDataURL()"
    before = page.evaluate(picture)
    page.mouse.move(*middle)
    page.mouse.down()
    cpu, times = _cpu_ms(), page.evaluate(_FRAME_TIMES, spiral.tolist())
    _report(f"a frame of drawing, {name}", times, _cpu_ms() - cpu)
    page.mouse.up()
    page.wait_for_function(f"before => ({picture})() !== before", arg=before)  # it did draw


def _time_designer(page: Page, repeats: int) -> None:
    designer = Designer(page)
    designer.draw_tutorial()
    _time_edits(designer, "the tutorial's world", (4, 4), repeats)
    designer.start_anew()
    designer.open("Traverser-v0")
    designer.keys("3 f")
    designer.drag((1, 9), (5, 13))
    _time_edits(designer, "Traverser-v0", (3, 11), repeats)
    designer.start_anew()
    designer.resize(_SIDE, _SIDE)
    designer.keys("5 f")
    designer.drag((0, 0), (_SIDE - 1, _SIDE - 1))
    page.wait_for_selector("#objects >> text=65,536 voxels")
    page.wait_for_timeout(1000)
    _time_stroke(designer, "256 × 256, all in view", 0, "2")
    _time_stroke(designer, "256 × 256, zoomed in", 5, "1")


def _time_opening(page: Page) -> float:
    began = time.perf_counter()
    page.click("#to-explore")
    for shown in "polyline", "[aria-label=Ancestry] .robot", "[aria-label^='A gen'] .robot":
        page.wait_for_selector(f"#run {shown}")
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10, help="of each edit")
    repeats = parser.parse_args().repeats
    print(describe_machine("auto"))
    print_heading("milliseconds", "samples", "median", "95%", "worst", "mean CPU")
    with TemporaryDirectory() as folder, chromium() as browser:
        make_run(Path(folder, "long"), _LIKE, generations=15_625, population=64)
        openings, cpu = [], 0.0
        for attempt in range(3):  # a new server each time, which has read nothing yet
            with serving(Path(folder)) as server:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(server.address)
                page.wait_for_selector("#tools button")
                if attempt == 0:
                    _time_designer(page, repeats)
                cpu -= _cpu_ms()
                openings.append(_time_opening(page))
                cpu += _cpu_ms()
                page.close()
        _report("opening a run of a million robots", openings, cpu)


if __name__ == "__main__":
    main()
