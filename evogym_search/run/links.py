"""How the processes of one run reach each other."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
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


def _connection(peer: socket.socket, stack: ExitStack) -> Connection:
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)  # notices a host that has died
    peer.setblocking(True)
    return stack.enter_context(Connection(peer.detach()))


def _lead(address: tuple[str, int], count: int, stack: ExitStack) -> Link:
    joined: dict[int, Connection] = {}
    with socket.create_server(address, family=socket.getaddrinfo(*address)[0][0]) as server:
        server.settimeout(_SECONDS_TO_JOIN)
        while len(joined) < count - 1:
            try:
                peer = _connection(server.accept()[0], stack)
            except TimeoutError:
                raise TimeoutError(f"only {len(joined) + 1} of {count} processes came") from None
            try:
                index, of = map(int, peer.recv_bytes(64).split() if peer.poll(5) else ())
            except (EOFError, OSError, ValueError):  # none of ours, but a check of the port
                continue
            if of != count or joined.setdefault(index, peer) is not peer:
                raise ep.InputError("give each its own distributed.process, and the same count.")

    def gather(own: bytes) -> list[bytes]:
        messages = [own, *(joined[index].recv_bytes() for index in range(1, count))]
        for peer, message in product(joined.values(), messages):
            peer.send_bytes(message)
        return messages

    return Link(0, count, gather)


def _follow(address: tuple[str, int], index: int, count: int, stack: ExitStack) -> Link:
    deadline = time.monotonic() + _SECONDS_TO_JOIN
    while True:
        try:
            leader = _connection(socket.create_connection(address, timeout=10), stack)
            break
        except OSError:  # process 0 may start last
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
    leader.send_bytes(f"{index} {count}".encode())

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
