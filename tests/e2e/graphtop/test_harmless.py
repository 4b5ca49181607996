"""A target is left as it was found, whatever happens to graphtop."""

import os
import random
import signal
import subprocess
import time

import pytest
from support.harness import (
    GRAPHTOP,
    eventually,
    graphtop,
    native,
    settle,
    stacks,
    switches,
    thread_states,
    why,
)


def signals_received(target):
    print(file=target.stdin, flush=True)
    return int(target.stdout.readline())


@pytest.mark.parametrize("program", ["waits", "waits_fp"])
def test_a_blocked_thread_is_not_even_woken(program):
    with native("event_loop", program) as target:
        settle(target.pid)
        ages = [stacks(target.pid)[0]["threads"][0]["blocked_ms"] for _ in range(3)]
        assert target.poll() is None, "its epoll_wait was interrupted"
    assert 500 <= ages[0] <= ages[2] + 20


@pytest.mark.parametrize("mode", ["timed_receive", "cycle_in_realigned_frame"])
def test_a_frame_that_needs_registers_is_searched_past_rather_than_stopped(mode):
    with native(mode) as target:
        settle(target.pid)
        before = switches(target.pid)
        main = stacks(target.pid)[0]
        assert switches(target.pid) == before
    assert not main["cut"]
    assert [f["function"] for f in main["frames"] if f["module"] == "waits"][:2] == [mode, "main"]


def test_a_stopped_process_stays_stopped_and_can_be_resumed():
    with native("counter") as target:
        signals_received(target)
        os.kill(target.pid, signal.SIGSTOP)
        eventually(lambda: thread_states(target.pid) == {"T"})
        report = why("--watch", "0.1", target.pid)
        assert thread_states(target.pid) == {"T"}
        os.kill(target.pid, signal.SIGCONT)
        assert signals_received(target) == 0
    assert report["findings"][0]["id"] == "peer-stopped"


def test_killing_graphtop_at_any_moment_loses_no_signal_and_leaves_no_stop():
    chance, sent = random.Random(1), 0
    with native("counter") as target:
        signals_received(target)
        start = time.monotonic()
        graphtop("stacks", target.pid)
        duration = time.monotonic() - start
        for _ in range(200):
            command = [GRAPHTOP, "stacks", str(target.pid)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
                deadline = time.monotonic() + chance.uniform(0, duration)
                while time.monotonic() < deadline:
                    os.kill(target.pid, signal.SIGRTMIN)
                    sent += 1
                    time.sleep(0.0001)
                reader.kill()
            eventually(lambda: not thread_states(target.pid) & {"T", "t"}, seconds=10)
        eventually(lambda: signals_received(target) == sent, seconds=10)
