"""Every scenario on real PyTorch, live from one pid and again from a saved snapshot."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.harness import FIXTURES, graphtop, ids, why
from support.torch_truths import TRUTHS, torch_scenario

SAMPLE = {"unused_parameter", "error_in_finally", "worker_of_a_rank_is_stuck", "both_send_first"}
CASES = [
    pytest.param(
        file,
        case,
        id=case,
        marks=[
            pytest.mark.nccl if file == "nccl" else pytest.mark.torch,
            *[pytest.mark.sample] * (case in SAMPLE),
        ],
    )
    for file, cases in TRUTHS.items()
    for case in cases
]


def check(report, truth, pids):
    assert report["verdict"] in truth.verdicts.split(), json.dumps(report)
    assert ids(report) == [truth.finding] * bool(truth.finding)
    assert not report["gaps"]
    if not truth.finding:
        return
    blamed = {
        suspect.get("pid") or suspect["task"]
        for suspect in report["findings"][0].get("suspects", [])
    }
    assert blamed == {pids.get(role, role.replace("_", " ")) for role in truth.suspects.split()}
    role, function, waits_for = truth.waits
    (stall,) = (stall for stall in report["stalls"] if stall["pid"] == pids[role])
    assert function in [frame["function"] for frame in stall["python"]]
    assert waits_for.items() <= stall["chain"][0]["waits_for"].items()


@pytest.mark.parametrize("file, case", CASES)
def test_scenario(file, case, python, tmp_path):
    truth, saved = TRUTHS[file][case], tmp_path / "job.jsonl"
    patience = ["--patience", 2] * truth.needs_patience
    with (
        torch_scenario(python, case, tmp_path) as pids,
        ThreadPoolExecutor() as pool,
    ):
        assert graphtop("snapshot", "--job", "-o", saved, *pids.values()).returncode == 0
        live = pool.submit(why, *patience, list(pids.values())[-1])
        text = graphtop("why", *patience, saved).stdout
        print(text)
        check(why(*patience, saved), truth, pids)
        assert not truth.needs_patience or why(saved)["verdict"] == "unknown"
        check(live.result(), truth, pids)
    assert all(part in text for part in truth.says)
    assert not re.search(r"wrapper|TensorFlow|hunter2", text)
    assert "hunter2" not in saved.read_text()
    assert len(text.splitlines()) < 40


@pytest.mark.parametrize("file", TRUTHS)
def test_every_case_has_a_truth(file):
    source = (FIXTURES / f"scenarios/torch_{file}.py").read_text()
    assert set(re.findall(r"^@.*\ndef (\w+)", source, re.MULTILINE)) == set(TRUTHS[file])
