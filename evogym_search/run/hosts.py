"""One population on several hosts. Process 0 runs the search, and the others only evaluate.

So any strategy works unchanged, only process 0 reads or writes the run folder, and a checkpoint
knows nothing of how many there were.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from typing import Any
from unittest import mock

import jax
import numpy as np

import evogym_physics as ep
from evogym_search import archives, trees
from evogym_search.checks import check_number
from evogym_search.config import Distributed, parse_config
from evogym_search.evaluation import Evaluation
from evogym_search.genes import Values
from evogym_search.inputs import Inputs
from evogym_search.judge import Judge, build_judge
from evogym_search.run.signals import on_stop_signals
from evogym_search.tasks import build_task
from evogym_search.user_code import code_digest

_LOOPBACK = "127.0.0.1", "localhost"


def _initialize_by_address(settings: Distributed) -> None:
    host, _, port = str(settings.coordinator).rpartition(":")
    if not (host and port.isdecimal()):
        raise ep.InputError(
            f"distributed.coordinator is {settings.coordinator!r}. Give process 0's HOST:PORT."
        )
    check_number("distributed.processes", settings.processes, 1, whole=True)
    assert settings.processes is not None
    check_number("distributed.process", settings.process, 0, settings.processes - 1, whole=True)
    jax.distributed.initialize(
        settings.coordinator,
        settings.processes,
        settings.process,
        coordinator_bind_address=settings.coordinator,  # and not every interface
        cluster_detection_method="deactivate",
    )
    pinned: Any = nullcontext()
    if host in _LOOPBACK:  # JAX has no public way to keep Gloo from listening on the network
        from jax._src.lib import _jax

        on_loopback = partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
        pinned = mock.patch.object(_jax, "make_gloo_tcp_collectives", on_loopback)
    with pinned:
        jax.devices()


def connect(settings: Distributed) -> None:
    """Must come before anything else uses JAX."""
    if settings == Distributed() or jax.distributed.is_initialized():
        return
    if settings.slurm and "SLURM_STEP_NODELIST" not in os.environ:
        raise ep.InputError("distributed.slurm is true outside a Slurm step. Start it with srun.")
    try:
        if settings.slurm:
            jax.distributed.initialize(cluster_detection_method="slurm")
        else:
            _initialize_by_address(settings)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise ep.InputError(f"distributed: {cause} Check the addresses and counts.") from None
    _exchange({})  # the first must come within 30 s of the others', and later ones can wait


def _exchange(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Every process gives one, and gets them all."""
    from jax.experimental.multihost_utils import process_allgather

    data = np.frombuffer(archives.to_bytes(message), np.uint8)
    lengths = process_allgather(np.int32(len(data)))
    room = 1 << int(lengths.max()).bit_length()  # few sizes, so few compilations
    gathered = process_allgather(np.pad(data, (0, room - len(data))))
    return [
        archives.from_bytes(row[:n].tobytes()) for row, n in zip(gathered, lengths, strict=True)
    ]


def _own_share(judge: Judge, request: dict[str, Any]) -> dict[str, Any]:
    rows = np.array_split(np.arange(len(request["bodies"])), jax.process_count())[
        jax.process_index()
    ]
    if len(rows) == 0:
        return {}
    bodies, params = trees.take((request["bodies"], request["params"]), rows)
    generation, in_full = int(request["generation"]), bool(request["in_full"])
    try:
        return {"measures": judge.evaluate_generation(generation, bodies, params, in_full)}
    except Exception as error:  # the others are waiting for an answer
        return {"error": f"on process {jax.process_index()}: {type(error).__name__}: {error}"}


def evaluate(
    judge: Judge, generation: int, bodies: np.ndarray, params: Values, in_full: bool
) -> Evaluation:
    if jax.process_count() == 1:
        return judge.evaluate_generation(generation, bodies, params, in_full)
    request = {"generation": generation, "bodies": bodies, "params": params, "in_full": in_full}
    _exchange(request)
    replies = _exchange(_own_share(judge, request))
    for reply in replies:
        if "error" in reply:
            raise ep.InputError(str(reply["error"]))
    joined = trees.join(*(reply["measures"] for reply in replies if reply))
    cases = joined.pop("cases")
    return Evaluation(**joined, cases=tuple(Evaluation(**cases[str(i)]) for i in range(len(cases))))


def _setup(judge: Judge) -> str:
    """What must be alike everywhere for scores to be."""
    digests = [code_digest(source) for source in judge.config.code_sha256 or {}]
    code = hashlib.sha256("".join(digests).encode()).hexdigest()[:8]
    return f"the {judge.backend[0]} backend, and Python files of digest {code}"


def share_run(judge: Judge, inputs: Inputs) -> None:
    if jax.process_count() == 1:
        return
    _exchange({"config": json.dumps(asdict(judge.config)), "inputs": inputs.as_tree()})
    own = _setup(judge)
    for index, reply in enumerate(_exchange({"setup": own})):
        if reply["setup"] != own:
            raise ep.InputError(
                f"process {index} has {reply['setup']}, and process 0 has {own}."
                " Give every host the same install and files."
            )


@contextmanager
def leading() -> Iterator[None]:
    """Lets the others go at the end, however it comes."""
    try:
        yield
    finally:
        if jax.process_count() > 1:
            _exchange({})


def follow() -> None:
    """All that a process other than 0 does. Stopping is for process 0 to decide."""
    with on_stop_signals(lambda number: None):
        if not (run := _exchange({})[0]):
            return
        config = parse_config(json.loads(str(run["config"])))
        with ep.use_precision(config.precision):
            try:
                inputs = Inputs.from_tree(run.get("inputs", {}), "process 0")
                judge = build_judge(config, inputs, *build_task(config, inputs))
                setup = _setup(judge)
            except Exception as error:  # process 0 is waiting to hear
                setup = f"failed ({error})"
            _exchange({"setup": setup})
            while request := _exchange({})[0]:
                _exchange(_own_share(judge, request))
