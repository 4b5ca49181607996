"""Every scenario on real TensorFlow, live from one pid and again from a saved snapshot."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.harness import FIXTURES, graphtop, scenario, thread_states, why
from support.truths import TRUTHS

SAMPLE = {"sync_gan_two_optimizers", "eager_pipeline_starved", "healthy_everything_local"}


def cases():
    for name, truth in TRUTHS.items():
        marks = [pytest.mark.wheel, *[pytest.mark.sample] * (name in SAMPLE)]
        yield pytest.param(name, id=f"wheel-{name}", marks=marks)
        if not truth.needs_tf2:
            yield pytest.param(name, id=f"tf1-{name}", marks=pytest.mark.tf1)


def is_link(link, pid, node, waits_for):
    return (
        link["pid"] == pid
        and re.fullmatch(node, link.get("node", ""))
        and waits_for.items() <= link.get("waits_for", {}).items()
    )


def shows(stall, stuck, pids):
    links = iter(stall["chain"])
    return (
        stall["pid"] == pids[stuck.role]
        and stuck.function in [frame["function"] for frame in stall["python"]]
        and all(
            any(is_link(link, pids[role], node, waits_for) for link in links)
            for role, node, waits_for in stuck.chain
        )
    )


def patience_for(truth):
    return ["--patience", 2] * truth.needs_patience


def check(report, truth, pids):
    assert report["verdict"] in truth.verdicts.split(), json.dumps(report)
    assert [finding["id"] for finding in report["findings"]] == [truth.finding] * bool(
        truth.finding
    )
    assert bool(report["gaps"]) == (report["verdict"] == "unknown")
    for stuck in truth.stuck:
        assert any(shows(stall, stuck, pids) for stall in report["stalls"]), stuck
    if report["verdict"] == "hung":
        suspects = report["findings"][0]["suspects"]
        blamed = {suspect.get("pid") or suspect["task"] for suspect in suspects}
        assert blamed == {pids.get(suspect, suspect) for suspect in truth.suspects}


@pytest.mark.parametrize("name", cases())
def test_scenario(name, python, tmp_path):
    truth, saved = TRUTHS[name], tmp_path / "job.jsonl"
    with scenario(python, name, tmp_path) as pids, ThreadPoolExecutor() as pool:
        first = pids[truth.stuck[0].role] if truth.stuck else next(iter(pids.values()))
        stopped = {pid for pid in pids.values() if "T" in thread_states(pid)}
        assert graphtop("snapshot", "--job", "-o", saved, *pids.values()).returncode == 0
        live = pool.submit(why, *patience_for(truth), first)
        text = graphtop("why", *patience_for(truth), saved).stdout
        print(text)
        check(why(*patience_for(truth), saved), truth, pids)
        assert not truth.needs_patience or why(saved)["verdict"] == "unknown"
        check(live.result(), truth, pids)
        assert stopped == {pid for pid in pids.values() if thread_states(pid) & {"T", "t"}}
    assert truth.says in text
    assert len(text.splitlines()) < 40


WITH_CASES = {"cases", "jax_jobs", "keras_inputs", "keras_plugins", "keras_strategies"}


def test_every_scenario_has_a_truth():
    names = {path.stem for path in (FIXTURES / "scenarios").glob("*.py")}
    names = {name for name in names if not name.startswith("torch")} - WITH_CASES
    tested_elsewhere = {"garbage_in_memory", "keras_loader_processes_stuck"}
    assert names - {"hanglib", "keraslib", "pslib", "subgrouplib"} - tested_elsewhere == set(TRUTHS)
