"""Every option that names a file to write: links, limits and full disks."""

import os
import resource

import pytest
from support.harness import BUILD, GRAPHTOP, run, started

OPCHECK = BUILD / "bin/opcheck", "--against", "/bin/sh", BUILD / "lib/libgraphtop-runtime.so"


@pytest.fixture
def save():
    with started("sh", "-c", "echo ready; read end") as target:
        yield GRAPHTOP, "snapshot", "--watch", "0", target.pid, "-o"


@pytest.mark.parametrize("kind", ["snapshot", "report"])
@pytest.mark.parametrize("exists", [True, False], ids=["replaced", "dangling"])
def test_links_are_followed_and_stay(kind, exists, save, tmp_path):
    command = save if kind == "snapshot" else (*OPCHECK, "--sarif")
    (tmp_path / "store").mkdir()
    (tmp_path / "latest").symlink_to(tmp_path / "store/link")
    (tmp_path / "store/link").symlink_to("saved")
    if exists:
        (tmp_path / "store/saved").write_text("old")
    run(*command, "latest", cwd=tmp_path)
    assert (tmp_path / "store/saved").read_text().startswith("{")
    assert (tmp_path / "latest").is_symlink() and (tmp_path / "store/link").is_symlink()
    assert len(list(tmp_path.rglob("*"))) == 4


@pytest.mark.parametrize(
    ("target", "words"),
    [("link", "Too many levels"), ("no/file", "No such file"), (".", "not a regular file")],
)
def test_a_link_that_leads_to_no_file(target, words, save, tmp_path):
    (tmp_path / "link").symlink_to(target)
    done = run(*save, "link", cwd=tmp_path)
    assert done.returncode == 3 and "cannot save to link" in done.stderr and words in done.stderr
    assert os.readlink(tmp_path / "link") == target


def test_a_log_behind_standard_output_is_not_replaced(save, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    done = run("sh", "-c", '"$@" >>log', "sh", *save, "stdout", cwd=tmp_path)
    assert done.returncode == 3 and (tmp_path / "log").read_text() == "earlier\n"


def test_a_limit_on_size_leaves_only_the_old_file(save, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "saved").write_text("old")
    done = run(*save, "saved", cwd=tmp_path, preexec_fn=limit)
    assert done.returncode == 3 and "cannot save to saved: File too large" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_leaves_only_the_old_file(tmp_path):
    script = """mount -t tmpfs -o size=4k none "$PWD" && cd "$PWD" && echo old >saved
        "$@" >/dev/null; echo $? *; cat saved"""
    private = "unshare", "--map-root-user", "--mount"
    done = run(*private, "sh", "-c", script, "sh", *OPCHECK, "--sarif", "saved", cwd=tmp_path)
    assert done.stdout == "3 saved\nold\n"
    assert "cannot save to saved: No space left" in done.stderr
