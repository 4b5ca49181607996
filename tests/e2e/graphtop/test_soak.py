"""Many snapshots of a job that trains. GT_SOAK_SNAPSHOTS says how many."""

import json
import math
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.harness import FIXTURES, GRAPHTOP, children, eventually, started, thread_states

COUNT = int(os.environ.get("GT_SOAK_SNAPSHOTS", 24))


def take_snapshot(pid, path, seconds):
    """Whether it finished before it was killed. Its file is whole or absent either way."""
    path.unlink(missing_ok=True)
    command = [GRAPHTOP, "snapshot", "--job", "--watch=0.02", "-o", path, str(pid)]
    with subprocess.Popen(command) as reader:
        try:
            reader.wait(seconds)
        except subprocess.TimeoutExpired:
            reader.kill()
    assert reader.returncode in (0, -signal.SIGKILL)
    if reader.returncode == 0 or path.exists():
        assert json.loads(path.read_text().splitlines()[-1])["type"] == "end"
    return reader.returncode == 0


def private_kib(pids):
    texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(re.search(r"Private_Dirty:\s+(\d+)", text)[1]) for text in texts)


def assert_goes_on(job, losses):
    size = losses.stat().st_size
    eventually(lambda: losses.stat().st_size > size, seconds=30)
    assert not thread_states(job.pid) & {"T", "t"}


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("training.py", marks=pytest.mark.wheel),
        pytest.param("training_torch.py", marks=pytest.mark.torch),
    ],
)
def test_a_job_trains_the_same_while_graphtop_is_killed_at_random(script, python, tmp_path):
    chance, losses, path = random.Random(1), tmp_path / "losses", tmp_path / "snapshot"
    with started(python, FIXTURES / script, losses) as job:
        loaders = children(job.pid)
        before, start = private_kib(loaders), time.monotonic()
        assert take_snapshot(job.pid, path, 120)
        duration, killed = time.monotonic() - start, 0
        for _ in range(COUNT):
            start = time.monotonic()
            if take_snapshot(job.pid, path, chance.uniform(0, 1.25 * duration)):
                duration = (duration + time.monotonic() - start) / 2
            else:
                duration *= 1.05  # or one quick snapshot would leave all later ones no time
                killed += 1
            assert_goes_on(job, losses)
        # The loaders' own work unshares a few pages. A copy of their heaps is some 200 MiB.
        assert len(loaders) == 2 and private_kib(loaders) < before + 40 * 1024

    undisturbed, *others = losses.read_text().split("\n")[:-1]
    values = [float.fromhex(word) for word in undisturbed.split()]
    print(f"{COUNT} snapshots, {killed} killed, {len(others) * len(values)} steps")
    assert killed and len(set(values)) > 1 and all(map(math.isfinite, values))
    assert set(others) == {undisturbed}
