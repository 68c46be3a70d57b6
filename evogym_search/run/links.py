"""How the processes of one run reach each other."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import product
from multiprocessing.connection import Connection
from typing import NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.config import Distributed

_SECONDS_TO_JOIN = 300


class Link(NamedTuple):
    process: int = 0
    processes: int = 1
    gather: Callable[[bytes], list[bytes]] = lambda own: [own]  # each gives one, and gets them all


def _gather_by_jax(own: bytes) -> list[bytes]:
    from jax.experimental.multihost_utils import process_allgather

    lengths = process_allgather(np.int32(len(own)))
    room = 1 << int(lengths.max()).bit_length()  # few sizes, so few compilations
    gathered = process_allgather(np.frombuffer(own.ljust(room), np.uint8))
    return [row[:n].tobytes() for row, n in zip(gathered, lengths, strict=True)]


def _lead(address: tuple[str, int], count: int, stack: ExitStack) -> Link:
    family = socket.getaddrinfo(*address)[0][0]
    with socket.create_server(address, family=family, backlog=count) as server:
        server.settimeout(_SECONDS_TO_JOIN)
        sockets = (server.accept()[0] for _ in range(1, count))
        arrived = [stack.enter_context(Connection(peer.detach())) for peer in sockets]
    by_name = {peer.recv_bytes(64): peer for peer in arrived}
    if set(by_name) != set(wanted := [f"{i} of {count}".encode() for i in range(1, count)]):
        raise ep.InputError("give each process its own distributed.process, and the same count.")

    def gather(own: bytes) -> list[bytes]:
        messages = [own, *(by_name[name].recv_bytes() for name in wanted)]
        for peer, message in product(arrived, messages):
            peer.send_bytes(message)
        return messages

    return Link(0, count, gather)


def _follow(address: tuple[str, int], index: int, count: int, stack: ExitStack) -> Link:
    for _ in range(_SECONDS_TO_JOIN):
        with suppress(ConnectionRefusedError):  # process 0 may start last
            leader = stack.enter_context(Connection(socket.create_connection(address).detach()))
            break
        time.sleep(1)
    else:
        raise TimeoutError("process 0 does not answer")
    leader.send_bytes(f"{index} of {count}".encode())

    def gather(own: bytes) -> list[bytes]:
        leader.send_bytes(own)
        return [leader.recv_bytes() for _ in range(count)]

    return Link(index, count, gather)


def open_link(settings: Distributed, stack: ExitStack) -> Link:
    """Given addresses get plain sockets, since JAX cannot be told where its collectives listen."""
    if settings.slurm and not jax.distributed.is_initialized():
        if "SLURM_STEP_NODELIST" not in os.environ:
            raise ep.InputError(
                "distributed.slurm is true outside a Slurm step. Start it with srun."
            )
        jax.distributed.initialize(cluster_detection_method="slurm")
    if jax.distributed.is_initialized():
        return Link(jax.process_index(), jax.process_count(), _gather_by_jax)
    if settings == Distributed():
        return Link()
    host, _, port = str(settings.coordinator).rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ep.InputError(
            f"distributed.coordinator is {settings.coordinator!r}. Give process 0's HOST:PORT."
        )
    address, index, count = (host.strip("[]"), int(port)), settings.process, settings.processes
    check_number("distributed.processes", count, 1, whole=True)
    assert count is not None
    check_number("distributed.process", index, 0, count - 1, whole=True)
    return _follow(address, index, count, stack) if index else _lead(address, count, stack)
