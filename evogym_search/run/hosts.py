"""One population on several hosts. Process 0 runs the search, and the others only evaluate.

So any strategy works unchanged, only process 0 reads or writes the run folder, and a checkpoint
knows nothing of how many there were.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from typing import Any, TypeVar

import jax
import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.config import Distributed, parse_config
from evogym_search.evaluation import Evaluation
from evogym_search.experiment.scoring import Scorer, build_scorer
from evogym_search.experiment.tasks import build_task
from evogym_search.files import npz
from evogym_search.files.inputs import Inputs
from evogym_search.genes import Values
from evogym_search.run.links import Link, open_link
from evogym_search.run.signals import on_stop_signals
from evogym_search.user_code import code_digest

_Result = TypeVar("_Result")
_link, _devices = Link(), 0  # of the run in hand


def _exchange(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Every process gives one, and gets them all."""
    try:
        return list(map(npz.from_bytes, _link.gather(npz.to_bytes(message))))
    except (EOFError, OSError):
        raise ep.InputError("another process of this run has gone. Resume the run.") from None


def lead_or_follow(settings: Distributed, search: Callable[[], _Result]) -> _Result | None:
    """Process 0 calls `search`, and lets the others go at the end, however it comes."""
    global _link, _devices
    with ExitStack() as stack:
        try:
            _link = open_link(settings, stack)
        except OSError as error:
            cause = str(error).partition("\n")[0]
            raise ep.InputError(
                f"distributed: {cause}. Check the counts, and that distributed.coordinator is a"
                " free port of process 0's host."
            ) from None
        try:
            # With JAX the first exchange must come within 30 s of the others'. Later ones can wait.
            _devices = int(sum(m["own"] for m in _exchange({"own": jax.local_device_count()})))
            return follow() if _link.process else search()  # type: ignore[func-returns-value]
        finally:
            if _link.process == 0:
                with suppress(ep.InputError):
                    _exchange({})
            _link = Link()


def device_count() -> int:
    return _devices


def _own_share(scorer: Scorer, request: dict[str, Any]) -> dict[str, Any]:
    rows = np.array_split(np.arange(len(request["bodies"])), _link.processes)[_link.process]
    if len(rows) == 0:
        return {}
    bodies, params = trees.take((request["bodies"], request["params"]), rows)
    generation, in_full = int(request["generation"]), bool(request["in_full"])
    try:
        return {"measures": scorer.evaluate_generation(generation, bodies, params, in_full)}
    except Exception as error:  # the others are waiting for an answer
        return {"error": f"on process {_link.process}: {type(error).__name__}: {error}"}


def evaluate(
    scorer: Scorer,
    generation: int,
    bodies: np.ndarray,
    params: Values,
    in_full: bool,
    goes_on: Callable[[], bool] | None = None,
) -> Evaluation:
    """Several hosts play a generation to its end, whatever `goes_on` would say."""
    if _link.processes == 1:
        return scorer.evaluate_generation(generation, bodies, params, in_full, goes_on=goes_on)
    request = {"generation": generation, "bodies": bodies, "params": params, "in_full": in_full}
    _exchange(request)
    replies = _exchange(_own_share(scorer, request))
    for reply in replies:
        if "error" in reply:
            raise ep.InputError(str(reply["error"]))
    joined = trees.join(*(reply["measures"] for reply in replies if reply))
    cases = joined.pop("cases")
    return Evaluation(**joined, cases=tuple(Evaluation(**cases[str(i)]) for i in range(len(cases))))


def _setup(scorer: Scorer) -> str:
    """What must be alike everywhere for scores to be."""
    digests = [code_digest(source) for source in scorer.config.code_sha256 or {}]
    code = hashlib.sha256("".join(digests).encode()).hexdigest()[:8]
    return f"the {scorer.backend[0]} backend, and Python files of digest {code}"


def share_run(scorer: Scorer, inputs: Inputs) -> None:
    if _link.processes == 1:
        return
    _exchange({"config": json.dumps(asdict(scorer.config)), "inputs": inputs.as_tree()})
    own = _setup(scorer)
    for index, reply in enumerate(_exchange({"setup": own})):
        if reply["setup"] != own:
            raise ep.InputError(
                f"process {index} has {reply['setup']}, and process 0 has {own}."
                " Give every host the same install and files."
            )


def follow() -> None:
    """All that a process other than 0 does. Stopping is for process 0 to decide."""
    with on_stop_signals(lambda number: None):
        if not (run := _exchange({})[0]):
            return
        config = parse_config(json.loads(str(run["config"])))
        with ep.use_precision(config.exact_precision):
            try:
                inputs = Inputs.from_tree(run.get("inputs", {}), "process 0")
                scorer = build_scorer(config, inputs, *build_task(config, inputs))
                setup = _setup(scorer)
            except Exception as error:  # process 0 is waiting to hear
                setup = f"failed ({error})"
            _exchange({"setup": setup})
            while request := _exchange({})[0]:
                _exchange(_own_share(scorer, request))
