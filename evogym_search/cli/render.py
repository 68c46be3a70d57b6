"""evogym-search render"""

import zipfile
from argparse import ArgumentParser
from pathlib import Path

import evogym_physics as ep
from evogym_search.config.composing import parse_overrides
from evogym_search.config.simulator import render_config
from evogym_search.files.champion import load_champion


def _is_champion(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return path.is_dir()
    try:
        with zipfile.ZipFile(path) as archive:
            return {"actions.npy", "format_version.npy"} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False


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


def render(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search render",
        usage="%(prog)s SOURCE [OUTPUT] [--force] [key=value ...]",
        description="Draws a champion moving, or a still of a robot or a world.",
    )
    parser.add_argument("source", type=Path, help="a run folder, a champion, a robot or a world")
    parser.add_argument("rest", nargs="*", help="a .gif, .webp or .png; settings like width=900")
    parser.add_argument("-o", "--output", help="another way to name the output")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    given = parser.parse_intermixed_args(arguments)
    outputs = [word for word in given.rest if word.lower().endswith((".gif", ".webp", ".png"))]
    overrides = [word.removeprefix("render.") for word in given.rest if word not in outputs[:1]]
    if overrides and "=" not in overrides[0]:
        raise ep.InputError(f"cannot write {overrides[0]}. Name one .gif, .webp or .png file.")
    settings, source = parse_overrides(overrides), given.source

    is_champion = _is_champion(source)
    stem = source.resolve().name if source.is_dir() else source.stem
    named = given.output or next(iter(outputs), None)
    output = Path(named) if named else _unused(Path(stem + (".gif" if is_champion else ".png")))
    if output.exists() and not given.force:
        raise ep.InputError(f"{output} exists. Give another name, or --force to replace it.")

    if is_champion:
        champion = load_champion(source)
        champion.render(output, render_config(champion.config["render"] | settings))
    else:
        config = render_config({"camera_mode": "fit_world"} | settings)
        world = _load_world(source)
        robot = world.get_robot()
        name = None if robot is None else robot.name
        template = ep.compile_world_template(world, name, allow_experimental_slopes=True)
        ep.save_animation(*ep.drawable_world(template), output, config)
    print(f"Wrote {output}")
    return 0
