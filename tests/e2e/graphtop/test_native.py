"""Programs with neither TensorFlow nor Python."""

import json
import shutil

import pytest
from support.harness import (
    BUILD,
    eventually,
    functions,
    graphtop,
    native,
    settle,
    stacks,
    started,
    why,
)


def diagnose(mode, program="waits"):
    with native(mode, program) as target:
        settle(target.pid)
        return why("--watch", "1.2", target.pid)


@pytest.mark.parametrize(
    ("mode", "finding", "waits"),
    [
        ("lock_cycle", "lock-cycle", ["ledger_lock", "accounts_lock"]),
        ("rwlock_cycle", "lock-cycle", ["ledger_lock", "table_lock"]),
        ("join_holding_lock", "lock-cycle", ["thread", "accounts_lock"]),
        ("join_on_shared_stacks", "lock-cycle", ["thread", "accounts_lock"]),
        ("owner_gone", "lock-owner-gone", ["accounts_lock"]),
        ("full_pipe", "wait-cycle", ["child", "pipe"]),
    ],
)
def test_deadlocks(mode, finding, waits):
    report = diagnose(mode)
    assert [each["id"] for each in report["findings"]] == [finding]
    stall = report["stalls"][0]
    objects = [link["waits_for"] for link in stall["chain"]]
    assert [it["name" if it["kind"] == "mutex" else "kind"] for it in objects] == waits
    assert stall.get("cycle_start") == (0 if finding.endswith("cycle") else None)


def test_threads_that_take_turns_are_not_deadlocked():
    with native("contention") as target:
        assert why("--watch", "2.3", target.pid)["verdict"] == "unknown"
        for _ in range(3):
            assert why("--watch", "1.2", target.pid)["verdict"] == "unknown"
            assert not why("--watch", "0", target.pid)["findings"]


def test_a_parent_is_as_idle_as_the_child_that_it_waits_for():
    report = diagnose("sleeping_child")
    assert report["verdict"] == "idle"
    assert f"pid {report['processes'][1]['pid']} sleeps" in report["summary"]


def test_computing_is_busy():
    with native("counter") as target:
        assert why("--watch", "1.2", target.pid)["verdict"] == "busy"


def test_waking_others_is_no_wait():
    with native("waker") as target:
        looks = [graphtop("snapshot", "--watch", 0, target.pid).stdout for _ in range(10)]
    records = [json.loads(line) for look in looks for line in look.splitlines()]
    assert {record["wait"] for record in records if record["type"] == "thread"} == {"none"}


def from_the_call(group):
    """From glibc 2.41, a blocked call ends in private functions that have no name."""
    names = functions(group)
    return names[names.index("pause") :]


def test_like_threads_are_folded():
    with native("many_threads") as target:
        settle(target.pid)
        main, workers = stacks(target.pid)
        text = graphtop("stacks", target.pid).stdout
    assert from_the_call(main)[:4] == ["pause", "park", "many_threads", "main"]
    assert len(workers["threads"]) == 50
    assert {thread["syscall"] for thread in workers["threads"]} == {"pause"}
    assert text.count("park") == 2


@pytest.mark.parametrize("program", ["waits", "waits_fp"])
def test_unwinds_through_a_signal_handler_and_frames_of_varying_size(program):
    with native("in_handler", program) as target:
        settle(target.pid)
        (main,) = stacks(target.pid)
    own = [frame["function"] for frame in main["frames"] if frame["module"] == program]
    assert own == ["park", "park_in_handler", *["descend"] * 6, "in_handler", "main", "_start"]
    assert not main["cut"]


def test_a_process_outlives_its_main_thread():
    with native("main_exited") as target:
        settle(target.pid)
        (group,) = stacks(target.pid)
    assert "park" in functions(group)


def test_a_replaced_program_never_gives_a_wrong_stack(tmp_path):
    program = shutil.copy(BUILD / "tests/waits", tmp_path / "server")
    with started(program, "many_threads") as target:
        eventually(lambda: len(stacks(target.pid)) == 2)
        shutil.move(shutil.copy(BUILD / "tests/waits_fp", tmp_path / "new"), program)
        report = json.loads(graphtop("stacks", "--json", target.pid).stdout)
    names = from_the_call(report["processes"][0]["stacks"][0])
    if report["gaps"]:  # only root can open the original
        assert names[:2] == ["pause", None]
    else:
        assert names[:3] == ["pause", "park", "many_threads"]


def test_names_are_shown_and_not_obeyed():
    with native("hostile_name") as target:
        settle(target.pid)
        text = graphtop("stacks", target.pid).stdout
        name = stacks(target.pid)[1]["threads"][0]["name"]
    assert r'a) \x1b[2J\x0a\xff"' in text
    assert name == 'a) \x1b[2J\n\ufffd"'
