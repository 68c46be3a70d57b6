"""How the processes of one run reach each other."""

import os
import re
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from multiprocessing.connection import Connection
from typing import NamedTuple

import jax
import numpy as np

import evogym_physics as ep
from evogym_search.checks import check_number
from evogym_search.config import Distributed

_SECONDS_TO_JOIN = 300
_WELCOME = b"evogym-search"
_SLURM_PORTS = range(61440, 65536)  # above those that Linux hands out by itself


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
            peer.send_bytes(_WELCOME)

    def gather(own: bytes) -> list[bytes]:
        messages = [own, *(joined[index].recv_bytes() for index in range(1, count))]
        for peer, message in product(joined.values(), messages):
            peer.send_bytes(message)
        return messages

    return Link(0, count, gather)


def _is_welcomed(leader: Connection, greeting: str) -> bool:
    """If process 0 found its port taken, another program answers, or nothing does."""
    try:
        leader.send_bytes(greeting.encode())
        return leader.poll(_SECONDS_TO_JOIN) and leader.recv_bytes(len(_WELCOME)) == _WELCOME
    except (EOFError, OSError):
        return False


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
    if not _is_welcomed(leader, f"{index} {count}"):
        raise ConnectionError(f"what listens at {address[0]}:{address[1]} is not this run")

    def gather(own: bytes) -> list[bytes]:
        leader.send_bytes(own)
        return [leader.recv_bytes() for _ in range(count)]

    return Link(index, count, gather)


def _as_slurm_task(settings: Distributed) -> Distributed:
    """Reads this task's place from srun's variables, and takes one of its node's GPUs."""
    if "SLURM_STEP_NODELIST" not in (step := os.environ):
        raise ep.InputError("distributed.slurm is true outside a Slurm step. Start it with srun.")
    for platform in "cuda", "rocm":
        jax.config.update(f"jax_{platform}_visible_devices", step["SLURM_LOCALID"])
    # The first of node[07-09,12],other is node07.
    host = re.sub(r"\[(\d+)[^]]*]", r"\1", step["SLURM_STEP_NODELIST"]).partition(",")[0]
    port = _SLURM_PORTS[int(step["SLURM_JOB_ID"]) % len(_SLURM_PORTS)]
    return replace(
        settings,
        coordinator=settings.coordinator or f"{host}:{port}",
        processes=int(step["SLURM_NTASKS"]),
        process=int(step["SLURM_PROCID"]),
    )


def open_link(settings: Distributed, stack: ExitStack) -> Link:
    """By plain sockets: JAX's service listens on every address, and crashes on a taken port."""
    if jax.distributed.is_initialized():
        return Link(jax.process_index(), jax.process_count(), _gather_by_jax)
    if settings.slurm:
        settings = _as_slurm_task(settings)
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
