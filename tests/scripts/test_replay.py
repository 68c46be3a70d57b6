import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
STORED_RUN = CHECKOUT / "tests/search/run_version_1"


def replay(*arguments):
    command = [sys.executable, CHECKOUT / "scripts/replay_in_evogym.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_what_is_not_a_champion_gets_one_line():
    result = replay(STORED_RUN / "metrics.csv")
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "metrics.csv" in line


@pytest.mark.skipif(not os.environ.get("EVOGYM_PYTHON"), reason="needs EvoGym")
@pytest.mark.parametrize("flags", [[], ["--live"]])
def test_evogym_confirms_a_stored_champion(flags):
    (row,) = json.loads(replay(STORED_RUN, "--json", *flags).stdout)
    assert row["evogym_reward"] == pytest.approx(row["reward"], abs=1e-9)
