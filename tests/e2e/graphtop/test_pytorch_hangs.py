"""Every scenario on real PyTorch, live from one pid and again from a saved snapshot."""

import re

import pytest
from support.cases import cases_in, check_live
from support.torch_truths import TRUTHS

SAMPLE = {"unused_parameter", "error_in_finally", "worker_of_a_rank_is_stuck", "both_send_first"}
MARKS = {"torch_nccl": pytest.mark.nccl, "torch_gpu": pytest.mark.gpu}
CASES = [
    pytest.param(
        file,
        case,
        id=case,
        marks=[MARKS.get(file, pytest.mark.torch), *[pytest.mark.sample] * (case in SAMPLE)],
    )
    for file, cases in TRUTHS.items()
    for case in cases
]


@pytest.mark.parametrize("file, case", CASES)
def test_scenario(file, case, python, tmp_path):
    text = check_live(python, file, case, TRUTHS[file][case], tmp_path)
    assert not re.search(r"wrapper|TensorFlow|hunter2", text)
    assert "hunter2" not in (tmp_path / "job.jsonl").read_text()


@pytest.mark.parametrize("file", TRUTHS)
def test_every_case_has_a_truth(file):
    assert cases_in(file) == set(TRUTHS[file])
