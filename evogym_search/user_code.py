"""Users' Python: finding what a setting names, and blaming errors on the right line.

A reference is `FILE.py:name`, or `package.module.name` for something that can be imported.
"""

import hashlib
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeGuard

import evogym_physics as ep
from evogym_search import user_reads

_CODE_KEYS = "_target_", "fitness", "valid", "source", "measure", "descriptors"
_IN_FILE = re.compile(r"(.+\.py):(\w+)")
_IN_MODULE = re.compile(r"([^\W\d]\w*(?:\.\w+)*)\.([^\W\d]\w*)")

_read_on_loading: dict[str, dict[str, str]] = {}  # digests, by the module's name and the path


def is_reference(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and bool(_IN_FILE.fullmatch(value) or _IN_MODULE.fullmatch(value))


def with_absolute_files(settings: Any, files: set[str]) -> Any:
    """The same nested settings, with each FILE.py:name made absolute and its file added."""
    if isinstance(settings, dict):
        return {key: with_absolute_files(value, files) for key, value in settings.items()}
    if isinstance(settings, list):
        return [with_absolute_files(value, files) for value in settings]
    if isinstance(settings, str) and (match := _IN_FILE.fullmatch(settings)):
        files.add(path := str(Path(match[1]).expanduser().resolve()))
        return f"{path}:{match[2]}"
    return settings


@contextmanager
def errors_blamed_on(paths: Collection[str]) -> Iterator[None]:
    """Turns an exception that passed through one of the files into an InputError with the line."""
    try:
        yield
    except Exception as error:
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            frames.append((str(error.filename), error.lineno))
        places = [f"{path}, line {line}" for path, line in frames if path in paths]
        if not places:
            raise
        cause = str(error).partition("\n")[0]
        raise ep.InputError(f"{places[-1]}: {type(error).__name__}: {cause}") from None


def file_digest(path: str) -> str:
    if not Path(path).is_file():
        raise ep.InputError(f"the Python file {path} does not exist. Check the path.")
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def own_imported_code(settings: Any, key: str = "") -> set[str]:
    """The module.name references among nested settings that are not to an installed package."""
    if isinstance(settings, dict):
        return set().union(*(own_imported_code(value, name) for name, value in settings.items()))
    if isinstance(settings, list):
        return set().union(*(own_imported_code(value, key) for value in settings))
    match = key in _CODE_KEYS and isinstance(settings, str) and _IN_MODULE.fullmatch(settings)
    if not match or settings.startswith("evogym_search."):
        return set()
    module = sys.modules.get(load_function(key, settings).__module__)
    return set() if "-packages" in (getattr(module, "__file__", None) or "") else {settings}


def _compiled_form(code: Any) -> str:
    if isinstance(code, CodeType):
        return repr((code.co_code, code.co_names, list(map(_compiled_form, code.co_consts))))
    if isinstance(code, type):
        return repr([_compiled_form(m) for m in vars(code).values() if inspect.isfunction(m)])
    if isinstance(code, frozenset):  # whose order differs between processes
        return repr(sorted(map(repr, code)))
    return _compiled_form(code.__code__) if inspect.isfunction(code) else repr(code)


def code_digest(source: str) -> str:
    """Of a Python file, or of the function or class that a module.name reference gives."""
    if source.endswith(".py"):
        return file_digest(source)
    code = load_function("a setting", source)
    try:
        text = inspect.getsource(code)
    except (OSError, TypeError):  # as at Python's prompt
        text = _compiled_form(code)
    return hashlib.sha256(text.encode()).hexdigest()


def python_file(source: str) -> str:
    """The file itself, or the one that defines what a module.name reference gives."""
    if source.endswith(".py"):
        return source
    module = sys.modules.get(load_function("a setting", source).__module__)
    return getattr(module, "__file__", None) or ""


def _module_from_file(path: str) -> ModuleType:
    """Run again only when it or a file that it read changes, so as to share compilations."""
    name = f"_evogym_user_{hashlib.sha256((path + file_digest(path)).encode()).hexdigest()[:16]}"
    read = _read_on_loading.get(name, {})
    is_current = all(Path(p).is_file() and file_digest(p) == digest for p, digest in read.items())
    if not (name in sys.modules and is_current):
        user_reads.start_watching()
        if (folder := str(Path(path).parent)) not in sys.path:
            sys.path.append(folder)  # for modules beside it; last, so that they shadow nothing
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        try:
            with errors_blamed_on([path]):
                exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        _read_on_loading[name] = {p: file_digest(p) for p in user_reads.files_read_by([path])}
    return sys.modules[name]


def load_function(key: str, reference: Any) -> Callable[..., Any]:
    """The function or class that the setting `key` names."""
    if not is_reference(reference):
        raise ep.InputError(f"{key} is {reference!r}. Name your code as FILE.py:name.")
    if match := _IN_FILE.fullmatch(reference):
        module = _module_from_file(str(Path(match[1]).resolve()))
    elif match := _IN_MODULE.fullmatch(reference):
        if match[2] == "py":
            raise ep.InputError(
                f"{key} is {reference}. Add what to take from it, as {reference}:name."
            )
        if match[1].partition(".")[0] != "evogym_search":
            user_reads.start_watching()
        try:
            module = importlib.import_module(match[1])
        except ImportError as error:
            raise ep.InputError(f"{key}: {error}. Install it, or write FILE.py:name.") from None
    assert match is not None
    if not callable(found := getattr(module, match[2], None)):
        raise ep.InputError(
            f"{key}: {match[1]} has no function or class {match[2]}. Check the name."
        )
    return found


def load_hook(key: str, reference: str | None, *arguments: str) -> Callable[..., Any] | None:
    """The function that an optional setting names, which must take these arguments."""
    if reference is None:
        return None
    function = load_function(key, reference)
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise ep.InputError(
            f"{key}: {reference} must be a function of ({', '.join(arguments)})."
        ) from None
    return function


def load_task_file(path: str) -> ep.Task:
    task = getattr(_module_from_file(path), "task", None)
    if not isinstance(task, ep.Task):
        raise ep.InputError(f"{path} defines no task. End it with `task = ep.Task(...)`.")
    return task
