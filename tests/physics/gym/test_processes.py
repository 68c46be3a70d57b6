import json
import os
import subprocess
import sys
from pathlib import Path

import jax
import pytest

import evogym_physics as ep


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a fork the default")
@pytest.mark.usefixtures("native")
def test_workers_agree_with_their_parent_and_only_jax_is_refused_after_a_fork():
    program = Path(__file__).with_name("pools.py")
    done = subprocess.run([sys.executable, program], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["late fork"] == found["spawned"] == found["here"] != 0
    assert (found["started JAX"], found["early fork"]) == (False, 2 + 2 * 8)
    assert found["limit"] == "1"
    assert ['"spawn"' in message for message in found["refused"]] == [True] * 2


def test_a_limit_on_threads_must_be_a_count_and_come_in_time():
    with pytest.raises(ep.InputError, match="threads is 0"):
        ep.limit_threads(0)
    jax.devices()
    with pytest.raises(ep.InputError, match="before the first environment"):
        ep.limit_threads(77)
    assert os.environ.get("EVOGYM_THREADS") != "77"
