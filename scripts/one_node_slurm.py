"""A Slurm cluster of one node, for as long as a check needs it. It needs root, on Linux.

It has a network of its own with nothing but loopback, and so needs no authentication.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

PACKAGES = "slurmctld slurmd slurmdbd slurm-client mariadb-server-core mariadb-client-core iproute2"
listeners: set[str] = set()  # the programs that have been seen to listen

_SHARED = """
AuthType=auth/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
"""
# submitit asks sacct how a job stands, and sacct needs the database.
_SLURMDBD = """
DbdHost=localhost
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""
_SLURM = """
ClusterName=check
SlurmctldHost=localhost
CredType=cred/none
AuthInfo=cred_expire=10  # a requeued job waits for as long
AccountingStorageType=accounting_storage/slurmdbd
KillWait=300  # for a cancelled job's final, on a busy machine
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdSpoolDir={folder}/spool
StateSaveLocation={folder}/state
NodeName=localhost CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def _check_listeners() -> None:
    for line in output_of("ss", "--no-header", "-ltnp").splitlines():
        if not line.split()[3].startswith("127."):
            sys.exit(f"This listens beyond loopback: {line}")
        listeners.update(line.split('"')[1:2])


def wait_until(what: str, is_so: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not is_so():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting until {what}.")
        time.sleep(1)
        _check_listeners()


def _enter_own_network() -> None:
    """Starts this script again in it."""
    if os.environ.get("IN_OWN_NETWORK") != "yes":
        command = ["unshare", "--net", "--uts", sys.executable, *sys.argv]
        os.execvpe(command[0], command, os.environ | {"IN_OWN_NETWORK": "yes"})
    socket.sethostname("localhost")
    output_of("ip", "link", "set", "lo", "up")
    # Slurm resolves no name on a host whose only address is 127.0.0.1.
    output_of("ip", "address", "add", "127.0.0.2/8", "dev", "lo")


def _start(stack: ExitStack, folder: Path, name: str, *options: str) -> None:
    log = stack.enter_context((folder / f"{name}.log").open("w"))
    daemon = stack.enter_context(subprocess.Popen([name, *options], stdout=log, stderr=log))
    stack.callback(daemon.terminate)
    wait_until(f"{name} listens. See {log.name}", lambda: name in listeners, 60)


def _cancel_jobs() -> None:
    output_of("scancel", "--partition=all")
    while output_of("squeue", "--noheader"):
        time.sleep(1)


@contextmanager
def cluster(folder: Path) -> Iterator[None]:
    """Call it before anything else is done. It keeps its files in `folder`, which it makes."""
    _enter_own_network()
    folder.mkdir(parents=True)
    for name, text in ("slurm.conf", _SLURM), ("slurmdbd.conf", _SLURMDBD):
        (folder / name).touch(0o600)
        (folder / name).write_text(_SHARED + text.format(folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    database = "--no-defaults", f"--datadir={folder}/database", "--user=root"
    subprocess.run(["mariadb-install-db", *database], check=True, capture_output=True)
    serving = "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-grant-tables"
    with ExitStack() as stack:
        _start(stack, folder, "mariadbd", *database, *serving)
        for name in "slurmdbd", "slurmctld", "slurmd":
            _start(stack, folder, name, "-D")
        stack.callback(_cancel_jobs)
        wait_until("the node is idle", lambda: output_of("sinfo", "-h", "-o%T") == "idle", 60)
        yield
