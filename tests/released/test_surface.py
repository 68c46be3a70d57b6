"""A program that was written against a release keeps working. The records are never edited."""

import json
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import evogym_search as es
from evogym_search.user_code import load_function
from released.surface import arguments_of, config_keys, flags_of
from run_helpers import SMALL

RECORDS = sorted(Path(__file__).parent.glob("*/surface.json"))


@pytest.fixture(params=RECORDS, ids=lambda path: path.parent.name)
def released(request):
    return json.loads(request.param.read_text())


def broken_calls(before, now):
    """Each argument is "KIND NAME" or "KIND NAME=DEFAULT"."""

    def parsed(words):
        pairs = (word.split(" ", 1) for word in words)
        return {text.partition("=")[0]: (kind, text.partition("=")[2]) for kind, text in pairs}

    before, now = parsed(before), parsed(now)
    for place, (name, (kind, default)) in enumerate(before.items()):
        if kind.startswith("var_"):
            if kind not in [other for other, _ in now.values()]:
                yield f"*{name} is gone"
        elif name not in now:
            yield f"{name} is gone"
        elif kind != "keyword_only" and (list(now).index(name), now[name][0]) != (place, kind):
            yield f"{name} has moved"
        elif default and now[name][1] != default:
            yield f"{name} has another default"
    for name, (kind, default) in now.items():
        if name not in before and not default and not kind.startswith("var_"):
            yield f"{name} is new, and needed"


def test_a_changed_signature_is_noticed():
    before = arguments_of(lambda a, b=1, *, c=2: None)
    assert not list(broken_calls(before, arguments_of(lambda a, b=1, d=0, *, e=3, c=2: None)))
    assert list(broken_calls(before, arguments_of(lambda b, a, *, d: None))) == [
        *("a has moved", "b has moved", "c is gone", "d is new, and needed")
    ]


def test_every_public_name_takes_the_calls_that_it_took(released):
    faults = []
    for name, arguments in released["names"].items():
        try:
            thing = pkgutil.resolve_name(name)
        except AttributeError:
            faults.append(f"{name} is gone")
            continue
        if arguments is not None:
            faults += [f"{name}: {fault}" for fault in broken_calls(arguments, arguments_of(thing))]
    assert faults == []


def test_every_module_path_gives_what_it_gave(released):
    def is_there(module, name):
        return hasattr(__import__(module, fromlist=[name]), name)

    for module in released["modules"]:
        import_module(module)
    named = [(module, name) for module, names in released["modules"].items() for name in names]
    assert [entry for entry in named if not is_there(*entry)] == []


def test_every_choice_and_key_is_still_a_setting(released):
    for choice, keys in released["config"].items():
        if lacking := set(keys) - config_keys(choice):  # a task with another default today
            assert choice.startswith("task="), choice
            for key in min(lacking), max(lacking):  # each takes a quarter of a second
                assert set(keys) <= config_keys(choice, f"{key}=null"), (choice, key)


def test_every_command_takes_its_flags(released):
    for command, flags in released["flags"].items():
        assert set(flags) <= set(flags_of(command)), command


@pytest.mark.usefixtures("native")
def test_settings_may_name_our_classes_by_their_released_modules(cli):
    by_module = "controller._target_=evogym_search.controllers.oscillator.Oscillator"
    assert cli(*SMALL, "generations=1", by_module, "run_dir=first").code == 0
    assert cli("evaluate", "first").code == 0  # so it counts as built in
    assert cli(*SMALL, "generations=1", "start_from=first", "run_dir=second").code == 0
    assert load_function("_target_", "evogym_search.genome.GenomeSpace") is es.GenomeSpace


def test_an_old_module_path_is_the_module_itself():
    assert import_module("evogym_search.run.folder") is import_module("evogym_search.files.folder")
    assert es.judge.Judge is import_module("evogym_search.experiment.scoring").Scorer
