"""PyTorch hangs beside Flight Recorder and py-spy, and then `why DIR` on 1,024 ranks."""

import contextlib
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from hosts import MOST_SECONDS, RUNS, WORKERS, measure

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from support import large_jobs  # noqa: E402
from support.harness import GRAPHTOP, eventually, graphtop, run, why  # noqa: E402
from support.torch_truths import TRUTHS, torch_scenario  # noqa: E402

# Each job, with the rank whose process, or whose loader, is at fault.
JOBS = {
    "uneven_batches": 0,
    "unused_parameter": 2,
    "error_in_finally": 1,
    "sharded_block_skipped": 1,
    "one_pair_hangs": 3,
    "backward_hook_blocks": 1,
    "rank_is_suspended": 0,
    "worker_of_a_rank_is_stuck": 0,
}
LARGE_JOBS = {"uneven_batches": 0, "backward_hook_blocks": 1}

# Flight Recorder needs a dump from inside every rank, so it gets a run of its own with this thread.
DUMPER = """
import os, threading, time
def dump(logs):
    while not os.path.isdir(logs + "/dumps"):
        time.sleep(0.1)
    import torch
    with open(logs + "/part" + os.environ["RANK"], "wb") as file:
        file.write(torch._C._distributed_c10d._dump_fr_trace())
    os.rename(file.name, logs + "/dumps/rank_" + os.environ["RANK"])
if "HANG_ROLE" in os.environ:
    threading.Thread(target=dump, args=[os.environ["HANG_LOG_DIR"]], daemon=True).start()
"""


@contextlib.contextmanager
def job(python, case, **variables):
    with tempfile.TemporaryDirectory() as work, contextlib.redirect_stdout(None):
        (Path(work) / "sitecustomize.py").write_text(DUMPER)
        variables = {name: value.format(work) for name, value in variables.items()}
        with torch_scenario(python, case, Path(work), **variables) as pids:
            yield pids, Path(work)


def timed(action):
    start = time.monotonic()
    return action(), time.monotonic() - start


def ask_graphtop_and_py_spy(python, peers, case):
    (truth,) = (cases[case] for cases in TRUTHS.values() if case in cases)
    with job(python, case) as (pids, _):
        report, ours = timed(lambda: why(pids["rank0"]))
        dumps, theirs = timed(
            lambda: [
                run(peers / "py-spy", "dump", "--nonblocking", "-p", pid) for pid in pids.values()
            ]
        )
    blamed = {suspect["pid"] for suspect in report["findings"][0]["suspects"]}
    is_right = blamed == {pids[role] for role in truth.suspects.split()}
    stacks = sum(done.returncode == 0 for done in dumps)
    return f"{'right' if is_right else 'wrong'}, {ours:.1f} s", f"{stacks} stacks, {theirs:.2f} s"


def ask_recorder(python, peers, case, culprit):
    with job(python, case, PYTHONPATH="{}") as (pids, work):
        (work / "dumps").mkdir()
        ranks = sum(role.startswith("rank") for role in pids)
        with contextlib.suppress(AssertionError):
            eventually(lambda: len(list((work / "dumps").iterdir())) == ranks, 10)
        libraries = dict(os.environ, PYTHONPATH=str(next(peers.parent.glob("lib/*/site-packages"))))
        command = Path(python).with_name("torchfrtrace"), work / "dumps", "--prefix", "rank_"
        done, seconds = timed(lambda: run(*command, env=libraries))
    text = done.stdout + done.stderr
    named = re.findall(r"Culprit rank (\d+)|missing ranks: \{([\d, ]+)\}", text)
    blamed = {int(rank) for rank in re.findall(r"\d+", str(named))}
    outcome = (
        "fails"
        if done.returncode
        else "right"
        if blamed == {culprit}
        else "an innocent rank too"
        if culprit in blamed
        else "wrong rank"
        if blamed
        else "nothing"
    )
    return f"{outcome}, {seconds:.1f} s"


def fold(python, case, like_odd):
    with job(python, case) as (pids, work):
        graphtop("snapshot", "-o", work / "small", *pids.values(), check=True)
        for pid in pids.values():
            os.kill(pid, 9)
        directory = large_jobs.multiply_ranks(work / "small", work / "large", WORKERS, like_odd)
        finding = why(directory)["findings"][0]
        assert [suspect["task"] for suspect in finding["suspects"]] == ["rank 17"], finding
        files = list(directory.iterdir())
        size = sum(path.stat().st_size for path in files) / 2**20
        seconds, mib = measure(RUNS, GRAPHTOP, "why", directory)
        peer, _ = measure(1, "jq", "empty", *files)
    print(
        f"| `{finding['id']}` | {size:.0f} MiB | {seconds:.2f} s | {mib:.0f} MiB | {peer:.1f} s |"
    )
    return seconds < MOST_SECONDS


def main(python, peers):
    print("| Job | `graphtop why` | Flight Recorder | py-spy |\n|---|---|---|---|")
    for case, culprit in JOBS.items():
        ours, stacks = ask_graphtop_and_py_spy(python, peers, case)
        print(
            f"| `{case}` | {ours} | {ask_recorder(python, peers, case, culprit)} | {stacks} |",
            flush=True,
        )
    print(
        "\n| Hang | Snapshots | `graphtop why` | Its memory | `jq empty` |\n|---|---|---|---|---|"
    )
    passes = [fold(python, case, like_odd) for case, like_odd in LARGE_JOBS.items()]
    return 0 if all(passes) else f"over {MOST_SECONDS} s"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
