"""evogym-search evaluate, export and import-policy"""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path

import evogym_physics as ep
from evogym_search.cli.outcome import scores_text
from evogym_search.config.composing import GROUPS, choice_overrides, parse_overrides
from evogym_search.files import names
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.export import export as export_champion
from evogym_search.files.export import export_body
from evogym_search.files.generations import export_generations
from evogym_search.files.individuals import find_individual, not_kept
from evogym_search.files.summary import champion_scores
from evogym_search.run import importing, rescoring


def add_individual(parser: ArgumentParser) -> None:
    parser.add_argument("--individual", type=int, metavar="ID", help="in place of the champion")
    parser.add_argument("--trust-code", action="store_true", help="run the Python that it names")


def _parser(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"evogym-search {command}", description=description)
    parser.add_argument("run", type=Path, help="a run folder, or a champion.npz")
    add_individual(parser)
    return parser


def _choices_and_others(settings: list[str]) -> tuple[list[str], list[str]]:
    chosen = [word for word in settings if word.partition("=")[0] in GROUPS and "=" in word]
    choices = [new for word in chosen for new in choice_overrides(*word.split("=", 1))]
    return choices, [word for word in settings if word not in chosen]


def evaluate(arguments: list[str]) -> int:
    parser = _parser(
        "evaluate",
        "Runs a champion's controller in the standard episode and from held-out starts,"
        " on its own task and physics or on others. It writes nothing.",
    )
    parser.add_argument(
        "settings", nargs="*", help=f"key=value, for {', '.join(rescoring.SETTINGS)}"
    )
    parser.add_argument("--episodes", type=int, help="how many held-out starts; 16 by default")
    parser.add_argument("--json", action="store_true", help="print the scores as in summary.json")
    given = parser.parse_intermixed_args(arguments)
    choices, words = _choices_and_others(given.settings)
    words += [f"champion.held_out={given.episodes}"] * (given.episodes is not None)
    if given.individual is None:
        robot: Champion | rescoring.Entrant = load_champion(given.run)
    else:
        robot = rescoring.entrant(given.run, find_individual(given.run, given.individual))
    tried = rescoring.rescore(robot, choices, parse_overrides(words), given.trust_code)
    if given.json:
        print(json.dumps({"task": tried.task} | champion_scores(tried), indent=2))
    else:
        print(f"On {tried.task} it earned {scores_text(tried)}")
    return 0


def export(arguments: list[str]) -> int:
    parser = _parser(
        "export", "Writes a champion as EvoGym's robot.npz and world JSON, with its actions."
    )
    parser.add_argument(
        "folder", nargs="?", type=Path, help="by default, `export` beside the champion"
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    parser.add_argument(
        "--generations",
        action="store_true",
        help="every robot, in the EvoGym paper's folders",
    )
    given = parser.parse_intermixed_args(arguments)
    if given.generations:
        if given.individual is not None or given.force:
            raise ep.InputError(
                "--generations writes every robot, into a new folder. Give it alone."
            )
        folder = given.folder or given.run / f"{names.EXPORT}_generations"
        robots, policies = export_generations(given.run, folder)
        print(f"Wrote {robots:,} robots and {policies:,} policies to {folder}")
        return 0
    usual = names.EXPORT if given.individual is None else f"{names.EXPORT}_{given.individual}"
    folder = given.folder or (given.run if given.run.is_dir() else given.run.parent) / usual
    if given.individual is None:
        champion = load_champion(given.run)
    elif (individual := find_individual(given.run, given.individual)).params:
        champion = rescoring.replay(given.run, individual, given.trust_code, held_out=0)
    else:
        print("Wrote", export_body(individual.body, folder, force=given.force))
        print(f"There are no actions: {not_kept(individual)}", file=sys.stderr)
        return 0
    print("Wrote", *export_champion(champion, folder, force=given.force))
    return 0


def import_policy(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search import-policy",
        description="Scores a Stable-Baselines3 MlpPolicy, and saves it as a champion.",
    )
    parser.add_argument("weights", type=Path, help="an .npz of the policy's state_dict")
    parser.add_argument("champion", type=Path, help="the .npz to write")
    parser.add_argument(
        "settings", nargs="*", help=f"key=value, for {', '.join(importing.SETTINGS)}"
    )
    given = parser.parse_args(arguments)
    if given.champion.suffix != ".npz" or "=" in given.champion.name or given.champion.exists():
        raise ep.InputError(
            f"cannot write {given.champion}. After the weights, name a new .npz file."
        )
    choices, words = _choices_and_others(given.settings)
    champion = importing.import_policy(given.weights, choices, parse_overrides(words))
    champion.save(given.champion)
    print(f"On {champion.task} it earned {scores_text(champion)}\nWrote {given.champion}")
    return 0
