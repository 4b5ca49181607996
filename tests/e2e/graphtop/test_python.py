"""Python programs with no TensorFlow, on each interpreter in $GT_PYTHONS."""

import json
import os
import shutil
import sys
import time

import pytest
from support.harness import FIXTURES, functions, run, settle, stacks, started, why

PYTHONS = os.environ.get("GT_PYTHONS", sys.executable).split(":")
every_python = pytest.mark.parametrize("interpreter", PYTHONS)


def running(mode, interpreter=PYTHONS[0]):
    return started(interpreter, FIXTURES / "waits.py", mode)


@every_python
def test_frames_lines_and_names_agree_with_the_interpreter(interpreter):
    with running("frames", interpreter) as target:
        settle(target.pid)
        main, worker = stacks(target.pid)
    frames = [[frame["function"], frame["line"]] for frame in worker["frames"] if "file" in frame]
    assert frames == json.loads(target.greeting)
    assert worker["threads"][0]["name"] == "lädér 数据"
    assert main["threads"][0]["owner"] == worker["threads"][0]["tid"]
    # Merged: libc is both inside and outside the Python frames.
    assert "libc" in worker["frames"][0]["module"]
    assert "libc" in worker["frames"][-1]["module"]
    assert "_PyEval_EvalFrameDefault" not in functions(worker)


@every_python
def test_an_interpreter_under_another_name_that_lies_above_its_libraries(interpreter, tmp_path):
    home = run(interpreter, "-c", "import sys; print(sys.base_prefix, end='')").stdout
    program = shutil.copy(interpreter, tmp_path / "server")
    settings = f"PYTHONHOME={home}", f"LD_LIBRARY_PATH={home}/lib"
    words = "prlimit", "--stack=unlimited", "env", *settings, program, FIXTURES / "waits.py"
    with started(*words, "parked") as target:
        assert "parked" in functions(stacks(target.pid)[0])


@every_python
def test_a_state_that_an_ended_thread_left_hides_no_frames(interpreter):
    with running("after_a_leaked_state", interpreter) as target:
        settle(target.pid)
        assert "parked" in functions(stacks(target.pid)[1])


@every_python
def test_a_held_gil(interpreter):
    with running("gil_held", interpreter) as target:
        time.sleep(1)
        report = why("--watch", "1.2", target.pid)
        holders = [t["name"] for g in stacks(target.pid) for t in g["threads"] if t["holds_gil"]]
    assert holders == ["uploader"]
    assert report["findings"][0]["id"] == "gil-held"
    assert "hold_gil" in report["findings"][0]["evidence"][0]


@every_python
def test_a_deadlock_on_python_locks(interpreter):
    with running("lock_cycle", interpreter) as target:
        settle(target.pid)
        report = why("--watch", "1.2", target.pid)
    assert [finding["id"] for finding in report["findings"]] == ["python-lock-deadlock"]


@pytest.mark.parametrize("mode", ["gil_released", "parked"])
def test_waiting_by_design_is_idle(mode):
    with running(mode) as target:
        settle(target.pid)
        assert why("--watch", "1.2", target.pid)["verdict"] == "idle"


def test_a_lock_that_a_timer_will_release_is_no_deadlock():
    with running("lock_released_later") as target:
        settle(target.pid)
        assert why("--watch", "1.2", target.pid)["verdict"] == "unknown"


def test_waiting_for_a_child_whose_output_is_unread():
    with running("unread_pipe") as target:
        settle(target.pid)
        report = why(target.pid)
    assert report["findings"][0]["id"] == "wait-cycle"


def test_a_corrupt_frame_is_marked_and_the_rest_still_read():
    with running("corrupt_code") as target:
        settle(target.pid)
        names = [f["function"] for f in stacks(target.pid)[1]["frames"] if "file" in f]
    assert names == ["wait", "wait", "?", "run", "_bootstrap_inner", "_bootstrap"]


@every_python
def test_the_line_at_the_end_of_a_very_long_script(interpreter, tmp_path):
    lines = ["import time", *[""] * 100_000, *["a = [1, len('')]"] * 10_000]
    lines += ["print(flush=True)", "time.sleep(999)"]
    (tmp_path / "long.py").write_text("\n".join(lines))
    with started(interpreter, tmp_path / "long.py") as target:
        settle(target.pid)
        (main,) = stacks(target.pid)
    assert [frame["line"] for frame in main["frames"] if "line" in frame] == [len(lines)]
