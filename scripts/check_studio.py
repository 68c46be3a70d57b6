"""Holds the studio's files to EvoGym itself, through the page in Chromium.

A world that is drawn must load and step in EvoGym, and run with `world=`. Each of EvoGym's own
world files, and each of the 32 tasks, must come back unchanged when it is opened and saved.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import evogym_physics as ep
import evogym_search as es
from evogym_physics.tasks.scenes import load_scene
from oracle.interpreter import evogym_python
from studio_driver import Designer, chromium, serving

_ITS_WORLDS = "import evogym.envs as envs; print(envs.__path__[0] + '/sim_files')"
_LOAD = "import sys, evogym; [evogym.EvoWorld.from_json(path) for path in sys.argv[1:]]"
_PLAY = """
import sys, evogym, numpy as np
sim = evogym.EvoSim(evogym.EvoWorld.from_json(sys.argv[1]))
sim.reset()
for action in np.load(sys.argv[2]):
    sim.set_action("robot", action)
    sim.step()
print(sim.object_pos_at_time(sim.get_time(), "robot").mean(axis=1).tolist())
"""


def _in_evogym(program: str, *arguments: Path) -> str:
    command = [evogym_python(), "-I", "-c", program, *map(str, arguments)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return re.sub(r"Using Evolution Gym.*", "", printed).strip()


def _save(designer: Designer, path: Path) -> Any:
    designer.press("Save")
    designer.enter("File name", path.name)
    designer.press("Save in the folder")
    designer.page.wait_for_selector("dialog", state="detached")
    return json.loads(path.read_text())


def _meaning(document: Any) -> Any:
    """All but the order of cells and links."""
    objects = {
        name: {
            (index, code, *sorted(obj["neighbors"][str(index)]))
            for index, code in zip(obj["indices"], obj["types"], strict=True)
        }
        for name, obj in document["objects"].items()
    }
    return document | {"objects": objects}


def _check_drawn(designer: Designer, folder: Path) -> bool:
    designer.draw_tutorial()
    designer.keys("n f")
    designer.drag((9, 1), (11, 2))
    designer.keys("l")
    designer.drag((9.5, 1))  # not the upper link, whose cut is a known difference
    _save(designer, world := folder / "drawn.json")
    settings = "generations=2", "population=16", "episode_steps=50", "pictures=false"
    command = [sys.executable, "-m", "evogym_search", f"world={world}", "run_dir=run", *settings]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    champion = es.load_champion(folder / "run")
    *_, actions = es.export(champion, folder / "run/export")
    in_cells = json.loads(_in_evogym(_PLAY, world, actions))
    gap = abs(champion.final_centre / ep.constants.CELL_SIZE - in_cells).max()
    print(f"The drawn world ran with world=. In EvoGym its champion ends {gap:.1e} cells away.")
    return bool(gap < 1e-9)


def _check_unchanged(designer: Designer, folder: Path, originals: list[Path]) -> bool:
    changed = []
    for path in originals:
        designer.open(path.name, "Files")
        saved = _save(designer, folder / f"saved-{path.name}")
        changed += [path.name] * (_meaning(saved) != _meaning(json.loads(path.read_text())))
    for task in ep.TASK_IDS:
        designer.open(task)
        saved = _save(designer, folder / f"saved-task-{task}.json")
        del saved["metadata"]
        changed += [task] * (saved != load_scene(task).to_json_dict())
    _in_evogym(_LOAD, *folder.glob("saved-*.json"))
    print(
        f"Opened and saved EvoGym's {len(originals)} files and the {len(ep.TASK_IDS)} tasks."
        f" EvoGym loads them all. Changed: {', '.join(changed) or 'none'}."
    )
    return not changed


def main() -> int:
    with TemporaryDirectory() as name, serving(Path(name)) as server, chromium() as browser:
        folder, page = server.folder, browser.new_page()
        originals = sorted(shutil.copytree(Path(_in_evogym(_ITS_WORLDS)), folder / "its").iterdir())
        page.goto(server.address)
        designer = Designer(page)
        passed = _check_drawn(designer, folder), _check_unchanged(designer, folder, originals)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
