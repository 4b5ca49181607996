"""gdb's backtraces, taken for real and then mangled as people paste them."""

import json
import textwrap

import pytest
from support.harness import FIXTURES, functions, graphtop, native, run, settle, why

PASTED = FIXTURES / "backtraces"
TRAINER = (PASTED / "distributed-step.txt").read_text()
PAGER = "--Type <RET> for more, q to quit, c to continue without paging--"


def groups_in(path):
    stacks = json.loads(graphtop("stacks", "--json", path).stdout)["processes"][0]["stacks"]
    return [([t["tid"] for t in group["threads"]], functions(group)) for group in stacks]


def test_a_trainer_is_folded_and_told_what_to_capture():
    report = why(PASTED / "distributed-step.txt")
    cause = report["findings"][0]
    assert (report["verdict"], cause["id"]) == ("unknown", "backtrace-distributed-step")
    assert "(main)" in cause["evidence"][0] and "LocalMaster::RunStep" in cause["evidence"][0]
    assert "graphtop collect" in cause["advice"]
    assert max(len(tids) for tids, _ in groups_in(PASTED / "distributed-step.txt")) == 2


def each_line(change):
    return lambda text: "\n".join(change(line) for line in text.splitlines())


@pytest.mark.parametrize(
    "mangle",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"As in #12 (sorry), it hangs:\n```\n(gdb) t a a bt\n{text}```\nAny idea?",
        lambda text: text.replace("\n#5 ", f"\n{PAGER}\n#5 ").replace("\n#7 ", f"\n{PAGER}#7 "),
        lambda text: text.replace(" from /", "\n   from /").replace(" at ./", "\n    at ./"),
        lambda text: text.replace(" in ", " in \033[33m").replace(" (", "\033[m ("),
        each_line(lambda line: "> " + line),
        each_line(lambda line: "2024-05-01T10:00:00Z [worker-3] " + line),
        each_line(lambda line: "\n".join(line[at : at + 80] for at in range(0, len(line), 80))),
        each_line(lambda line: textwrap.fill(line, 72, break_long_words=False)),
    ],
)
def test_a_pasted_backtrace_reads_as_a_clean_one(mangle, tmp_path):
    (tmp_path / "pasted").write_bytes(mangle(TRAINER).encode())
    assert groups_in(tmp_path / "pasted") == groups_in(PASTED / "distributed-step.txt")


WAIT = "pthread_cond_wait@@GLIBC_2.3.2"
CANCELLATION = ["__syscall_cancel_arch", "__internal_syscall_cancel", "__syscall_cancel"]


@pytest.mark.parametrize(
    ("frames", "kind"),
    [
        (["raise", "abort", "main"], "crash"),
        (["__lll_lock_wait", "__GI___pthread_mutex_lock", "main"], "lock"),
        ([WAIT, "tensorflow::data::IteratorGetNextOp::DoCompute", "TFE_Execute"], "input"),
        (["__GI___libc_read", "tensorflow::PyFuncOp::Compute"], "python-op"),
        ([WAIT, "tensorflow::LocalMaster::CreateSession", "TF_Run"], "cluster-start"),
        (["poll", "tensorflow::GrpcRemoteMaster::RunStep", "TF_Run"], "distributed-step"),
        (["syscall", "tensorflow::DirectSession::Run", "TF_Run"], "step"),
        (["Eigen::internal::gebp_kernel<float>::operator()", "TFE_Execute"], "computing"),
        ([WAIT, "TFE_ContextAsyncWait", "main"], "step"),
        (["sched_yield", "opal_progress", "PMPI_Allreduce", "main"], "spin"),
        (["reduce_rows._omp_fn.0", "GOMP_parallel", "main"], "computing"),
        ([WAIT, "take_gil", "PyEval_RestoreThread"], "gil"),
        (["__GI___wait4", "os_waitpid"], "io"),
        ([*CANCELLATION, "wait4", "os_waitpid"], "io"),
        ([*["?? () from /lib/libc.so.6"] * 3, "read", "_Py_read"], "io"),
        (["do_futex_wait", "PyThread_acquire_lock_timed"], "thread"),
        (["__pthread_clockjoin_ex", "tensorflow::GrpcServer::Join", "main"], "idle"),
        ([WAIT, "Eigen::EventCount::Park", "Eigen::ThreadPoolTempl<E>::WorkerLoop"], "idle"),
        (["??", "??"], "idle"),
    ],
)
def test_each_kind_of_wait(frames, kind):
    text = "".join(f"#{i}  0x00007f3a1c2b5e00 in {name} ()\n" for i, name in enumerate(frames))
    done = graphtop("why", "--json", "-", input=text)
    report = json.loads(done.stdout)
    assert (done.returncode, [f["id"] for f in report["findings"]]) == (4, [f"backtrace-{kind}"])
    assert "pid" not in report["processes"][0]
    assert any("thread apply all bt" in gap["remedy"] for gap in report["gaps"])


def test_prose_is_no_backtrace():
    done = graphtop("why", "-", input="See #0 and #12 (the hang).\n#1 cause: threads\n")
    assert (done.returncode, "nor a backtrace" in done.stderr) == (3, True)


@pytest.mark.plain
def test_what_gdb_prints_today(tmp_path):
    with native("lock_cycle") as target:
        settle(target.pid)
        gdb = "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p", target.pid
        (tmp_path / "bt").write_text(run(*gdb, "-ex", "thread apply all bt full").stdout)
        live = json.loads(graphtop("stacks", "--json", target.pid).stdout)["processes"][0]
    report = why(tmp_path / "bt")
    assert report["findings"][0]["id"] == "backtrace-lock"
    assert report["processes"][0]["pid"] == target.pid
    tids = sorted(tid for tids, _ in groups_in(tmp_path / "bt") for tid in tids)
    assert tids == sorted(t["tid"] for group in live["stacks"] for t in group["threads"])
