"""Reading a process neither copies, maps nor swaps in its pages, and wakes none of its threads."""

import json
import re
import sys
from pathlib import Path

import pytest
from support.harness import (
    FIXTURES,
    GRAPHTOP,
    PID_NAMESPACE,
    children,
    eventually,
    graphtop,
    run,
    scenario,
    settle,
    started,
    switches,
)


def footprint(pid):
    """Pss itself also changes as others map the same libraries, so Rss stands in for those."""
    proc = Path(f"/proc/{pid}")
    text = (proc / "smaps_rollup").read_text() + (proc / "status").read_text()
    sizes = re.findall(r"^(Rss|Pss_Anon|Swap|VmPTE|VmPin):\s+(\d+)", text, re.MULTILINE)
    stat = (proc / "stat").read_text().rpartition(") ")[2].split()
    return {name: int(size) for name, size in [*sizes, ("minor", stat[7]), ("major", stat[9])]}


def growth(before):
    """What has risen in the footprints, by pid. The kernel may reclaim pages at any time."""
    return [
        (pid, name, then[name], now)
        for pid, then in before.items()
        for name, now in footprint(pid).items()
        if now > then[name]
    ]


@pytest.mark.wheel
def test_no_command_changes_a_trainer_or_its_forked_loaders(python):
    with started(*PID_NAMESPACE, python, FIXTURES / "forked_loaders.py") as container:
        (trainer,) = children(container.pid)
        family = [trainer, *children(trainer)]
        assert len(family) == 4
        for pid in family:
            settle(pid)
        inside = ["nsenter", "--preserve-credentials", "-U", "--pid", "--mount", "-t", trainer]
        before, woken = {pid: footprint(pid) for pid in family}, list(map(switches, family))
        for command in (
            [GRAPHTOP, "why", "--watch", 0.1, trainer],
            [GRAPHTOP, "top", "--watch", 0, *family],
            [GRAPHTOP, "stacks", *family],
            [GRAPHTOP, "snapshot", "--watch", 0, "--details", *family],
            [GRAPHTOP, "kernels", trainer],
            [*inside, GRAPHTOP, "list"],
            [*inside, GRAPHTOP, "snapshot", "--watch", 0, "--all"],
        ):
            done = run(*command)
            assert done.returncode != 3 and done.stdout, done.stderr
            assert (growth(before), list(map(switches, family))) == ([], woken), command


@pytest.mark.wheel
def test_the_launcher_of_a_hung_keras_job_leads_to_the_stuck_loader(python, tmp_path):
    with scenario(python, "keras_loader_processes_stuck", tmp_path) as pids:
        trainer = pids["trainer"]
        launcher = Path(f"/proc/{trainer}/stat").read_text().rpartition(") ")[2].split()[1]
        family = [trainer, *children(trainer)]
        before = {pid: footprint(pid) for pid in family}
        done = graphtop("why", "--patience", 2, launcher)
        assert not growth(before)
    assert len(family) >= 3
    assert done.stdout.startswith("HUNG"), done.stdout
    assert "read_cache, keras_loader_processes_stuck.py:12" in done.stdout


def test_a_forked_child_has_whole_stacks_without_mapping_its_libraries():
    script = "import os, time; os.fork() or print(flush=True); time.sleep(3600)"
    with started(sys.executable, "-c", script) as parent:
        (child,) = eventually(lambda: children(parent.pid))
        settle(child)
        before = {child: footprint(child)}
        report = json.loads(run(GRAPHTOP, "stacks", "--json", child).stdout)
        assert not growth(before)
    (stack,) = report["processes"][0]["stacks"]
    assert (stack["cut"], report["gaps"]) == (False, [])
    assert "<module>" in [frame.get("function") for frame in stack["frames"]]
