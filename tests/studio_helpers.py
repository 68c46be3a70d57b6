"""For the studio's tests: made-up objects, and reading off what the page holds."""

import os
from pathlib import Path
from uuid import uuid4

from playwright.sync_api import expect

import evogym_physics as ep

MARKUP = "<img src=x> & more" if os.name == "posix" else "&lt;b&gt; & more"  # a run's name


def random_object(name, rng):
    """With holes, cuts and slopes, but no empty border."""
    shape = rng.integers(1, 8, 2)
    grid = rng.integers(1, 31, shape) * (rng.random(shape) < 0.8)
    grid[0, 0] = grid[-1, -1] = ep.SOFT
    links = ep.get_full_connectivity(grid)
    return ep.WorldObject(name, grid, links[:, rng.random(links.shape[1]) < 0.7])


def saved(designer, kind="world"):
    name = uuid4().hex + (".npz" if kind == "robot" else ".json")
    designer.page.evaluate(
        """async ([kind, name]) => {
          document.getElementById("save").click();
          const form = document.querySelector("dialog form");
          [form.elements[0].value, form.elements[1].value] = [kind, name];
          form.requestSubmit();
          await new Promise((done) => form.parentNode.addEventListener("close", done));
        }""",
        [kind, name],
    )
    return Path(designer.page.inner_text("#folder"), name)


def saved_objects(designer):
    world = ep.EvoWorld.from_json(saved(designer))
    return {name: (obj.pos, obj.get_structure().tolist()) for name, obj in world.objects.items()}


def is_red(designer, *cells):
    """Near the lower edge of each, clear of its marks."""
    return designer.page.evaluate(
        """async (pixels) => {
          await new Promise(requestAnimationFrame);
          const board = document.getElementById("board"), box = board.getBoundingClientRect();
          return pixels.map(([x, y]) => {
            const { data } = board.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1);
            return data[0] > 160 && data[1] < 80;
          });
        }""",
        designer.pixels(*[(x, y - 0.3) for x, y in cells]),
    )


def reward_at_the_end(player, steps):
    expect(player.get_by_label("Step shown")).to_contain_text(f"/ {steps}")
    player.get_by_label("Speed").select_option("1")
    expect(player.get_by_label("Step shown")).to_have_text(f"{steps} / {steps}")
    return player.get_by_label("Reward").inner_text().removeprefix("reward ")
