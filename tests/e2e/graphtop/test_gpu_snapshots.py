"""Snapshots that `pytest -m gpu` saved on an H100, with PyTorch 2.11 and JAX 0.11."""

import json

import pytest
from support import jax_truths, torch_truths
from support.cases import check_saved
from support.harness import FIXTURES

SAVED = FIXTURES / "snapshots/gpu"
PIDS = json.loads((SAVED / "pids.json").read_text())
TRUTHS = {**torch_truths.TRUTHS["torch_gpu"], **jax_truths.GPU_TRUTHS}


@pytest.mark.parametrize("case", PIDS)
def test_saved_job(case):
    check_saved(SAVED / f"{case}.jsonl", TRUTHS[case], PIDS[case])
