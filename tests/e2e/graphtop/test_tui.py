"""The TUI, typed into through tmux."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support.harness import (
    EXAMPLE,
    FIXTURES,
    GRAPHTOP,
    eventually,
    example,
    graphtop,
    native,
    scenario,
    why,
)
from support.terminal import tui

GOLDEN = FIXTURES / "snapshots/format-1.jsonl"
HEALTHY = ("--steps", 10**9, "--pause-ms", 5)


def line_with(screen, text):
    assert text in screen, screen
    return next(line for line in screen.splitlines() if text in line)


@pytest.mark.wheel
@pytest.mark.sample
def test_every_view_of_a_tensorflow_cluster_that_nobody_prepared(python, tmp_path):
    with scenario(python, "sync_worker_out_of_data", tmp_path) as pids, tui(pids["worker0"]) as ui:
        first = ui.shows("HUNG for", "train_loop", "AccumulatorTakeGradient", "holds 1 of 2")
        assert "TO BLAME" in line_with(first, f"{pids['worker1']}  no step")

        ui.press("Enter")
        ui.shows("[2 Stalls]", "sync_token_q_Dequeue", "finished nodes", "BLAME", "server.join()")
        ui.type("/grad_accum\r")
        ui.selects("CAUSE")
        ui.press("Enter")
        ui.selects("grad_accum", "█████░░░░░ 1/2")
        ui.shows("[4 Resources]", "needs 2", "AccumulatorApplyGradient  done")

        ui.press("Enter", "z", "End")
        ui.shows("[3 Nodes]", "Kernels registered for", "● CPU", "chosen")
        ui.press("Escape")
        ui.type("fop:Assign task:worker\r")
        ui.shows("1 of 1, filter", "Inputs", "sync_token_q_Dequeue_S", "Consumers")
        ui.press("z", "J", "J", "J", "J")
        ui.shows("T = int64", "● CPU  T=int64  AssignOp", "  CPU  T=")

        ui.press("z", "t")
        ui.shows("[5 Threads]", "Waits for node sync_token_q_Dequeue_S", "is on no thread")
        ui.selects("worker 0", "main", "train_loop")
        ui.resize(200, 50)
        stack = ui.shows("py  train_loop", "tensorflow::LocalMaster::RunStep", " x tf_")
        assert stack.index("tensorflow::LocalMaster::RunStep") < stack.index("py  train_loop")
        ui.press("t")
        ui.selects("running", "_Recv")
        ui.press("6")
        ui.shows("History needs a job that `graphtop run` has started")


@pytest.mark.wheel
def test_a_probed_kernel_leads_to_its_thread_and_back(python, tmp_path):
    wrapper = (GRAPHTOP, "run", "--")
    with (
        scenario(python, "staging_area_empty", tmp_path, wrapper) as pids,
        tui(*pids.values()) as ui,
    ):
        ui.shows("HUNG for", "▁▁")
        ui.press("3")
        ui.selects("running", "Unstage")
        ui.press("t")
        ui.shows("[5 Threads]", "Runs node", "UnstageOp::Compute")
        ui.press("t")
        ui.selects("running", "Unstage")
        ui.press("6")
        ui.selects("good", "session #")


def test_every_view_of_the_reference_executor():
    with example("--fault", "uneven-shards") as pids, tui(pids["worker0"]) as ui:
        ui.shows("HUNG for", "run_step > ex_session_run, usually", "gradients/take", "TO BLAME")
        ui.press("Tab")
        ui.selects("CAUSE", "accumulator gradients holds 1 of 2")
        ui.press("h")
        ui.until(lambda screen: "BLAME" not in screen)
        ui.press("l", "l")
        ui.selects("BLAME", "worker 1")

        ui.type("/waiting node\r")
        ui.press("l", "l", "l")
        ui.shows("Retval, waiting")
        ui.press("Tab")
        ui.type("fstate:run age>1s op:Dequeue\r")
        ui.selects("running", "token/take")
        ui.press("z")
        ui.shows("1 of 1, filter", "Kernels registered for Dequeue", "chosen")
        ui.press("Tab")
        ui.selects("gradients", "1/2", "gradients/take", "gradient/give")
        ui.press("Tab")
        ui.selects("main", "run_step > ex_session_run")
        ui.shows("Waits for node")
        ui.press("Tab")
        ui.selects("good")
        ui.shows("[6 History]", "on average over the last")
        ui.press("BTab")
        ui.shows("[5 Threads]")


def test_a_cycle_is_marked():
    with example("--fault", "lock-cycle") as pids, tui(pids["worker0"]) as ui:
        ui.shows("is deadlocked", "↻ which closes the cycle")
        ui.press("2")
        assert "back to second/lock" in line_with(ui.shows("CYCLE"), "CYCLE")


def test_an_error_leads_to_its_dead_path_and_its_switch():
    with (
        example("--fault", "dead-fetch", "--retry") as pids,
        tui("--socket-only", pids["ps"]) as ui,
    ):
        ui.shows("ERROR:", "failing")
        ui.press("6")
        ui.selects("ERROR x", "Retval[0] does not have value")
        ui.shows("The dead path: warmup/switch > warmup/loss", "failed")
        ui.press("Enter")
        ui.selects("warmup/switch")
        ui.shows("warmup/loss (dead)", "chose output 0")
        ui.press("Escape")
        ui.shows("[6 History]")


def test_the_selection_stays_while_a_job_runs_then_stops_then_exits():
    with example(*HEALTHY) as pids, tui("--interval", 0.2, "--watch", 1, pids["worker0"]) as ui:
        ui.until(lambda screen: "HEALTHY" in screen and re.search("[▂-█]{3} +[1-9]", screen))
        ui.press("3")
        ui.type("/loss/mean\r")
        before = line_with(ui.selects("loss/mean"), ">").split()[1:5]
        os.kill(pids["ps"], signal.SIGSTOP)
        ui.shows("which is stopped")
        assert line_with(ui.selects("loss/mean"), ">").split()[1:5] == before
        ui.press("p")
        ui.shows("PAUSED")
        os.killpg(os.getpgid(pids["ps"]), signal.SIGKILL)
        ui.press("p", "1")
        ui.shows("ENDED", "LAST STATE", "which is stopped", "exited")


def test_refreshing_stops_no_thread_until_stacks_are_asked_for():
    with native("counter") as target:
        print(file=target.stdin, flush=True)
        target.stdout.readline()
        tids = map(int, os.listdir(f"/proc/{target.pid}/task"))
        status = Path(f"/proc/{target.pid}/task/{max(tids)}/status")

        def stops():
            return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status.read_text())[1])

        with tui("--interval", 0.1, "--watch", 0.1, target.pid) as ui:
            ui.shows("BUSY")
            ui.press("5")
            ui.type("/running\r")
            ui.shows("press r")
            before = stops()
            ui.shows("reading"), ui.shows("s old"), ui.shows("reading"), ui.shows("s old")
            # A page fault can put it to sleep once. A refresh that stops it does so at both looks.
            after = stops()
            assert after < before + 2
            ui.press("r")
            eventually(lambda: stops() >= after + 2)


def test_the_picker_leads_to_a_job_and_back(public_path):
    # In a pid namespace there is nothing to list but what this test has started.
    job = f'{EXAMPLE} --fault uneven-shards >/dev/null & sleep 1; exec "$0"'
    alone = (
        "unshare",
        "--map-root-user",
        "--pid",
        "--fork",
        "--mount-proc",
        "--kill-child",
        "sh",
        "-c",
        job,
    )
    with tui(wrapper=alone, TMPDIR=public_path, GRAPHTOP_DIR=public_path) as ui:
        ui.shows("choose a process", "ps 0", "worker 1", "1 of 3")
        ui.type("/worker 0\r")
        ui.selects("in ex_session_run")
        ui.press("Enter")
        ui.shows("[1 Overview]", "HUNG")
        ui.press("Escape")
        ui.shows("choose a process")


def test_the_mouse_sorting_searching_and_help():
    with tui(GOLDEN) as ui:
        ui.shows("from a file", "HUNG")
        ui.click("Nodes")
        ui.shows("STATE▼")
        ui.click("OP")
        ui.shows("OP▼")
        ui.selects("Apply")
        ui.press("O")
        ui.selects("_Send")
        ui.click("_Recv")
        ui.selects("_Recv")
        ui.type("/no such node")
        ui.shows("Search: no such node", "Not found")
        ui.press("Escape", "?")
        ui.shows("Save a snapshot")
        ui.press("Escape", "q")
        ui.shows("status 0", "sane")


def test_a_saved_snapshot_gives_the_same_answer():
    with example("--fault", "uneven-shards") as pids, tui(pids["worker0"]) as ui:
        ui.shows("HUNG")
        ui.press("s")
        saved = Path(ui.directory) / re.search(r"Saved (\S+)", ui.shows("Saved "))[1]
        assert why(saved)["findings"][0]["id"] == "replica-missing"


def test_any_size_is_survived_in_every_view():
    with tui(GOLDEN) as ui:
        ui.shows("HUNG")
        for size in (1, 1), (2, 50), (200, 2), (7, 5), (41, 11), (161, 9):
            ui.resize(*size)
            ui.press(*"1zz2jl3fa", "Enter", "Escape", *"45j6?", "Escape")
        ui.resize(20, 1)
        ui.shows("HUNG")
        ui.resize(80, 24)
        ui.press("1")
        ui.shows("[1 Overview]", "q quit")


def test_plain_ascii_without_colour_tells_the_same():
    colour = re.compile(r"\033\[(\d+;)*3[1-3]m")
    with tui(GOLDEN) as ui:
        ui.shows("HUNG")
        assert colour.search(ui.screen("-e"))
    with tui(GOLDEN, NO_COLOR="1", LC_ALL="C") as ui:
        for key, text in ("1", "TO BLAME"), ("2", "CAUSE"), ("4", "#####....."):
            ui.press(key)
            assert ui.shows(text).isascii()
            assert not colour.search(ui.screen("-e"))


def hostile_snapshot(directory):
    name = json.dumps('\033]2;owned\a"&\\\u202e\u754c')[1:-1]
    path = directory / "hostile.jsonl"
    path.write_text(GOLDEN.read_text().replace("sync_token_q_Dequeue", name))
    return path


def test_control_characters_are_shown_and_not_obeyed(tmp_path):
    with tui(hostile_snapshot(tmp_path)) as ui:
        for key in "123":
            ui.press(key)
            assert "\u202e" not in ui.shows(f"[{key} ", "]2;owned", "\u754c")
        assert ui.mode("pane_title") != "owned"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "ABRT"])
def test_a_signal_leaves_the_terminal_as_it_was(name):
    with tui(GOLDEN) as ui:
        ui.shows("HUNG")
        modes = [ui.mode(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")]
        os.kill(ui.pid(), getattr(signal, f"SIG{name}"))
        ui.shows(f"status {128 + getattr(signal, f'SIG{name}')}", "sane")
        assert modes == ["1", "1", "0"]
        assert [ui.mode(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")] == [
            "0",
            "0",
            "1",
        ]


def test_a_bad_target_or_a_dumb_terminal_gets_plain_text():
    with tui(2**31 - 1) as ui:
        ui.shows("there is no process", "status 3", "sane")
    with tui(GOLDEN, size=(200, 50), TERM="dumb") as ui:
        ui.shows("[replica-missing]", "status 1", "sane")
    assert graphtop(GOLDEN).stdout == graphtop("why", GOLDEN).stdout


def test_graphviz_draws_the_wait_graph_whatever_the_names(tmp_path):
    done = graphtop("why", "--dot", hostile_snapshot(tmp_path))
    drawn = subprocess.run(["dot", "-Tsvg"], input=done.stdout, capture_output=True, text=True)
    assert (done.returncode, drawn.returncode, drawn.stderr) == (1, 0, "")
    for text in "holds 1 of 2", "TO BLAME", "owned", "&quot;&amp;", "&#45;&gt;":
        assert text in drawn.stdout


def test_the_trace_has_steps_that_do_not_overlap_on_a_lane():
    with example("--fault", "dead-fetch", "--retry") as pids:
        eventually(lambda: why("--watch", 0, pids["ps"])["findings"])
        events = json.loads(graphtop("why", "--trace", pids["ps"]).stdout)["traceEvents"]
    assert len([event for event in events if event["name"] == "process_name"]) == 3
    assert any("Retval[0]" in event["args"]["message"] for event in events if event["ph"] == "i")
    slices = sorted((e["pid"], e["tid"], e["ts"], e["dur"]) for e in events if e["ph"] == "X")
    assert len(slices) > 600
    for one, other in zip(slices, slices[1:]):
        assert one[:2] != other[:2] or one[2] + one[3] <= other[2] + 0.01
    assert graphtop("why", "--trace", GOLDEN).returncode == 3
