"""The corpus of the fuzz target that needs a live process. CTest replays the others."""

import os
import sys

import pytest
from support.harness import BUILD, FIXTURES, ROOT, run, settle, started
from support.torch_truths import torch_scenario


def replay(pid):
    corpus = sorted((ROOT / "tests/fuzz/corpus/process").iterdir())
    done = run(BUILD / "tests/fuzz_process", *corpus, env=dict(os.environ, FUZZ_PID=str(pid)))
    assert done.returncode == 0 and f"{len(corpus)} of {len(corpus)}" in done.stderr, done.stderr


def test_changes_to_a_pythons_memory():
    with started(sys.executable, FIXTURES / "python_waits.py", "executor_exhausted") as job:
        settle(job.pid)
        replay(job.pid)


@pytest.mark.torch
def test_changes_to_a_ranks_memory(python, tmp_path):
    with torch_scenario(python, "tags_differ", tmp_path) as pids:
        replay(pids["rank0"])
