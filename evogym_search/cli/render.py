"""evogym-search render"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import evogym_physics as ep
from evogym_search.cli.champions import add_individual
from evogym_search.config.composing import parse_overrides
from evogym_search.config.simulator import render_config
from evogym_search.files.champion import is_champion, load_champion
from evogym_search.files.individuals import find_individual, not_kept
from evogym_search.run import rescoring

_SUFFIXES = ".gif", ".webp", ".mp4", ".png", ".svg", ".pdf"


def _load_world(path: Path) -> ep.EvoWorld:
    """The world in a world file, or one that holds only the robot of any other file."""
    if path.suffix.lower() == ".json" and path.is_file():
        with path.open("rb") as stream:  # dropping the zeros lets this see UTF-16 too
            is_world = b'"indices"' in stream.read(2**20).replace(b"\0", b"")
        if is_world:
            return ep.EvoWorld.from_json(path)
    body, connections = ep.load_robot(path)
    return ep.WorldObject.from_array("robot", body, connections).to_world()


def _unused(path: Path) -> Path:
    names = (f"{path.stem}_{number}" for number in range(2, 10**6))
    candidate = path
    while candidate.exists():
        candidate = path.with_stem(next(names))
    return candidate


def _named_output(given: Namespace) -> tuple[str | None, dict[str, Any]]:
    """The output, if one is named, and the settings."""
    outputs = [word for word in given.rest if word.lower().endswith(_SUFFIXES)]
    overrides = [word.removeprefix("render.") for word in given.rest if word not in outputs[:1]]
    named = given.output or next(iter(outputs), None)
    strays = [word for word in overrides[:1] if "=" not in word]
    if strays or (named and not named.lower().endswith(_SUFFIXES)):
        name = strays[0] if strays else named
        raise ep.InputError(f"cannot write {name}. Name one file of {', '.join(_SUFFIXES)}.")
    frames = {} if given.frames is None else {"filmstrip": given.frames}
    return named, parse_overrides(overrides) | frames


def _draw_still(world: ep.EvoWorld, output: Path, settings: dict[str, Any]) -> None:
    config = render_config({"camera_mode": "fit_world"} | settings)
    robot = world.get_robot()
    name = None if robot is None else robot.name
    template = ep.compile_world_template(world, name, allow_experimental_slopes=True)
    ep.save_animation(*ep.drawable_world(template), output, config)


def render(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search render",
        usage="%(prog)s SOURCE [OUTPUT] [--individual ID] [--frames N] [--force] [key=value ...]",
        description="Draws a run's robot in motion, or a still of a robot or a world.",
    )
    parser.add_argument("source", type=Path, help="a run folder, a champion, a robot or a world")
    parser.add_argument(
        "rest", nargs="*", help=f"a file of {', '.join(_SUFFIXES)}; settings like width=900"
    )
    parser.add_argument("-o", "--output", help="another way to name the output")
    parser.add_argument("--frames", type=int, metavar="N", help="a filmstrip: .png, .svg or .pdf")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    add_individual(parser)
    given = parser.parse_intermixed_args(arguments)
    (named, settings), source = _named_output(given), given.source
    render_config(settings)  # refuses a bad one before anything is simulated

    individual = None if given.individual is None else find_individual(source, given.individual)
    moves = bool(individual.params) if individual else source.is_dir() or is_champion(source)
    stem = source.resolve().name if source.is_dir() else source.stem
    stem += f"_{individual.id}" if individual else ""
    suffix = ".gif" if moves and not settings.get("filmstrip") else ".png"
    output = Path(named) if named else _unused(Path(stem + suffix))
    if output.exists() and not given.force:
        raise ep.InputError(f"{output} exists. Give another name, or --force to replace it.")

    if moves:
        champion = (
            rescoring.replay(source, individual, given.trust_code, held_out=0)
            if individual
            else load_champion(source)
        )
        champion.render(output, render_config(champion.config["render"] | settings))
    elif individual:
        _draw_still(
            ep.WorldObject.from_array("robot", individual.body).to_world(), output, settings
        )
        print(f"Drew only the body: {not_kept(individual)}", file=sys.stderr)
    else:
        _draw_still(_load_world(source), output, settings)
    print(f"Wrote {output}")
    return 0
