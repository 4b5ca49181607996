"""Merging and folding 64 hosts' snapshots, multiplied from the golden one."""

import json

import pytest
from support import large_jobs
from support.harness import FIXTURES, graphtop, why
from support.terminal import tui

GOLDEN = FIXTURES / "snapshots/format-1.jsonl"
ODD = large_jobs.TASK.format("worker", 17)


@pytest.fixture
def job(tmp_path):
    return large_jobs.multiply(GOLDEN, tmp_path / "job", 64)


def odd_groups(report):
    return [(group["who"], group["doing"]) for group in report["groups"] if group["odd"]]


def test_like_workers_are_folded_and_the_odd_one_is_named(job):
    report = why(job)
    assert [(f["id"], [s["task"] for s in f["suspects"]]) for f in report["findings"]] == [
        ("replica-missing", [ODD])
    ]
    assert [len(group["members"]) for group in report["groups"]] == [63, 1, 1]
    text = graphtop("why", job).stdout
    assert "63 workers wait on ps 0; worker 17 on worker17 is idle in server.join()." in text
    assert "workers 0-16, 18-63" in text
    assert text.count("RunStep") == 1

    with tui(job) as ui:
        ui.selects("workers 0-16, 18-63", "hung")
        assert "worker 3" not in ui.shows("TO BLAME", "63 workers wait on ps 0")
        ui.press("Enter")
        ui.shows("worker 3")


def test_json_that_another_program_wrote_reads_the_same(tmp_path):
    job = large_jobs.multiply(GOLDEN, tmp_path / "job", 4, odd=2)
    lines = [line for path in job.iterdir() for line in path.read_text().splitlines()]
    (tmp_path / "compact").write_text("\n".join(lines))
    (tmp_path / "spaced").write_text("\n".join(json.dumps(json.loads(line)) for line in lines))
    for command in "why", "stacks":
        compact, spaced = (graphtop(command, "--json", tmp_path / n) for n in ("compact", "spaced"))
        assert compact.stdout and compact.stdout == spaced.stdout


@pytest.mark.parametrize(
    ("name", "fields", "verdict", "doing"),
    [
        ("worker17", {"addresses": "10.1.0.1", "ports": [22]}, "hung", "is not running"),
        ("worker17.lan", {"addresses": "10.1.0.1"}, "hung", "is not running"),
        ("worker17", {"addresses": "10.1.0.1", "ports": [2222]}, "unknown", "is not in the"),
        ("worker17", {}, "unknown", "is not in the"),
        ("worker170", {"addresses": "10.1.0.1"}, "unknown", "is not in the"),
        ("worker17", {"error": "no route"}, "unknown", "is out of reach"),
    ],
)
def test_a_task_is_blamed_only_if_its_host_says_it_is_not_there(name, fields, verdict, doing, job):
    (job / "worker17.jsonl").unlink()
    large_jobs.save_host(job, name, **fields)
    report = why("--patience", 1, job)
    assert (why(job)["verdict"], report["verdict"]) == ("unknown", verdict)
    assert odd_groups(report)[0][1].startswith(doing)
    assert len(report["gaps"]) <= 2


def test_a_report_on_many_failures_fits_a_screen(job):
    for index in range(2, 60, 2):
        large_jobs.save_host(job, f"worker{index}", error="no route")
    assert len(why(job)["gaps"]) >= 29
    assert len(graphtop("why", job).stdout.splitlines()) < 40
