"""Images and profiles that are odd or broken. The roots are this machine's own few files."""

import json
import os
import random
import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.harness import FIXTURES, ROOT, must, run
from support.images import (
    BOARDCHECK,
    FORMATS,
    boardcheck,
    causes,
    disk,
    ext4,
    fat,
    packed,
    preflight,
    squashfs,
    tar,
)
from support.plugins import OPENER, build, calls, defines


@pytest.fixture
def board(tmp_path):
    (tmp_path / "board.json").write_text(boardcheck("profile").stdout)
    return tmp_path / "board.json"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    for path in (word for word in run("ldd", OPENER).stdout.split() if word.startswith("/")):
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    (root / "bin").mkdir()
    shutil.copy(OPENER, root / "bin")
    return root


def refusal(board, image, *words):
    scratch = Path(image).parent / "scratch"
    scratch.mkdir(exist_ok=True)
    done = boardcheck("--board", board, *words, image, env={**os.environ, "TMPDIR": str(scratch)})
    assert (done.returncode, done.stdout) == (3, "")
    assert str(image) in done.stderr and not list(scratch.iterdir())
    return done.stderr


@pytest.mark.parametrize("kind", FORMATS)
def test_links_resolve_inside_the_image_and_never_outside(board, root, kind, tmp_path):
    outside = build(tmp_path / "libleaf.so", defines("leaf"))
    inside = root / ("long" * 20) / "leaf"
    build(root / "opt/user.so", calls("leaf"), f"-L{tmp_path}", "-lleaf")
    os.link(root / "opt/user.so", root / "opt/again.so")
    for name, target, expected in [
        ("absolute", f"/{inside.parent.name}/leaf", []),
        ("host", outside, [("library-not-found", "error")]),
        ("climbing", f"../../../../../..{outside}", [("library-not-found", "error")]),
    ]:
        build(inside, defines("leaf"))
        (root / "lib/libleaf.so").unlink(missing_ok=True)
        (root / "lib/libleaf.so").symlink_to(target)
        (tmp_path / name).mkdir()
        report = preflight(board, FORMATS[kind](root, tmp_path / name))
        assert causes(report) == expected
        assert all(len(finding["files"]) == 2 for finding in report["findings"])


def test_a_name_outside_ascii_is_checked_in_the_c_locale(board, root, tmp_path):
    build(tmp_path / "libleaf.so", defines("leaf"))
    build(root / "opt/modèle.so", calls("leaf"), f"-L{tmp_path}", "-lleaf")
    image = shutil.make_archive(tmp_path / "a", "zip", root)
    (finding,) = preflight(board, image, env=os.environ | {"LC_ALL": "C"})["findings"]
    assert finding["files"] == ["/opt/modèle.so"]


def test_a_directory_that_is_not_entered_is_a_gap_if_code_belongs_there(board, root):
    for place, gaps in [("proc", []), ("opt", ["/opt"])]:
        (root / place).mkdir()
        script = 'mount -t tmpfs none "$0" && "$@"'
        command = [BOARDCHECK, "--json", "--board", board, root]
        done = run(
            "unshare", "--map-root-user", "--mount", "sh", "-c", script, root / place, *command
        )
        assert [gap["what"] for gap in json.loads(done.stdout)["gaps"]] == gaps


def test_a_bad_model_is_refused_before_the_image_is_read(board, tmp_path):
    done = boardcheck("--board", board, "--model", tmp_path / "model", tmp_path / "image")
    assert done.returncode == 3 and f"{tmp_path}/model" in done.stderr


def test_a_library_that_dlopen_refuses_is_a_warning_unless_it_is_linked(board, root):
    build(root / "lib/libleaf.so", defines("leaf"), "-Wl,-z,nodlopen")
    assert causes(preflight(board, root)) == [("library-unusable", "warning")]
    source = "int leaf(void); int main(void) { return leaf(); }"
    must("gcc", "-xc", "-", f"-L{root}/lib", "-lleaf", "-o", root / "bin/user", input=source)
    assert causes(preflight(board, root)) == []


def test_a_journal_that_was_not_replayed_is_a_gap(board, root, tmp_path):
    image = ext4(root, tmp_path / "a.img", 8)
    assert preflight(board, image)["status"] == 0
    must("/sbin/debugfs", "-w", "-R", "feature needs_recovery", image)
    report = preflight(board, image)
    assert (report["status"], "journal" in report["gaps"][0]["why"]) == (4, True)


def test_xz_and_zip_around_a_disk(board, root, tmp_path):
    image = disk(tmp_path / "a.img", "dos", ext4(root, tmp_path / "1", 8))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(image, "a.img")
    assert [
        preflight(board, each)["status"] for each in (tmp_path / "a.zip", packed(image, "xz"))
    ] == [0, 0]


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "directory"])
def test_a_truncated_image(board, root, kind, tmp_path):
    image = FORMATS[kind](root, tmp_path)
    os.truncate(image, image.stat().st_size // 2)
    assert "truncated" in refusal(board, image)


@pytest.mark.parametrize(("make", "start"), [(lambda r, p: ext4(r, p, 8), 1024), (squashfs, -6000)])
def test_a_damaged_file_system_never_crashes_it(board, root, make, start, tmp_path):
    sound, chance = make(root, tmp_path / "sound").read_bytes(), random.Random(8)
    places = [at for at in range(start, start + 200_000 if start > 0 else 0) if sound[at]]
    for _ in range(25):
        damaged = bytearray(sound)
        for at in chance.sample(places, 3):
            damaged[at] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        assert boardcheck("--board", board, tmp_path / "damaged").returncode in (0, 1, 3, 4)


def test_files_that_are_no_image(board, root, tmp_path):
    for contents, words in [
        (b"", "is empty"),
        (b"text" * 999, "no archive"),
        (b"QFI\xfb" + bytes(999), "qcow2"),
    ]:
        (tmp_path / "file").write_bytes(contents)
        assert words in refusal(board, tmp_path / "file")
    assert "vfat, which is not supported" in refusal(board, fat(tmp_path / "fat"))
    assert "No such file" in refusal(board, tmp_path / "absent")
    assert "no root file system: it has no /usr, /lib or /bin, only /opener" in refusal(
        board, tar(root / "bin", tmp_path / "part.tar")
    )


def test_no_root_partition_or_several(board, root, tmp_path):
    boot, system = fat(tmp_path / "boot"), ext4(root, tmp_path / "system", 8)
    data = ext4(root / "bin", tmp_path / "data", 8)
    none = disk(tmp_path / "none.img", "dos", boot, data)
    assert "no root partition" in refusal(board, none) and "1 (vfat) and 2 (ext4)" in refusal(
        board, none
    )
    several = disk(tmp_path / "several.img", "gpt", boot, system, system)
    assert "several root partitions, 2 (ext4) and 3 (ext4)" in refusal(board, several)
    assert preflight(board, several, "--partition=3")["status"] == 0
    assert "no partition 9" in refusal(board, several, "--partition=9")


def test_an_archive_that_unpacks_past_the_limit(board, tmp_path):
    (tmp_path / "huge").mkdir()
    with (tmp_path / "huge/file").open("wb") as file:
        file.truncate(65 << 30)
    must("tar", "--sparse", "-cf", tmp_path / "huge.tar", "-C", tmp_path / "huge", ".")
    assert "past the limit of 64 GiB" in refusal(board, tmp_path / "huge.tar")


def test_an_archive_writes_nothing_outside(board, root, tmp_path):
    with tarfile.open(tar(root, tmp_path / "odd.tar"), "a") as archive:
        link = tarfile.TarInfo("way")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        for name in ("way/out", f"../../../..{tmp_path}/out", f"{tmp_path}/out"):
            archive.addfile(tarfile.TarInfo(name))
    assert boardcheck("--board", board, tmp_path / "odd.tar").returncode in (0, 3)
    assert not (tmp_path / "out").exists()


def test_the_golden_profile_and_each_built_in_one_read_back(tmp_path):
    golden = FIXTURES / "boards/profile-1.json"
    (tmp_path / "saved").write_text(golden.read_text().replace("\n", "\r\n"), "utf-8-sig")
    for name, path in [(golden, golden), (tmp_path / "saved", golden)] + [
        (path.stem, path) for path in (ROOT / "symbolcheck/board/profiles").iterdir()
    ]:
        assert json.loads(boardcheck("profile", name).stdout) == json.loads(path.read_text())


def test_whole_numbers_may_have_a_fraction(tmp_path):
    profile = json.loads((FIXTURES / "boards/profile-1.json").read_text())
    (tmp_path / "saved").write_text(json.dumps(json.loads(json.dumps(profile), parse_int=float)))
    assert '"version": 1.0' in (tmp_path / "saved").read_text()
    assert json.loads(boardcheck("profile", tmp_path / "saved").stdout) == profile


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "newer version"),
        ({"version": 2.0}, "newer version"),
        ({"version": 1.5}, "whole number"),
        ({"version": "1"}, "without quotes"),
        ({"format": "other"}, "lacks"),
        ({"page_size": 5000}, "power of two"),
        ({"pagesize": 4096}, "pagesize"),
        ({"processors": {"arm64": "max"}}, "must map"),
        ({"architecture": 0}, "ARM's version"),
    ],
)
def test_a_bad_profile(change, words, tmp_path):
    (tmp_path / "bad.json").write_text(
        json.dumps(json.loads(boardcheck("profile", "rpi4").stdout) | change)
    )
    done = boardcheck("--board", tmp_path / "bad.json", tmp_path)
    assert done.returncode == 3 and words in done.stderr and "bad.json" in done.stderr


def test_bad_usage(board, root):
    for words in (
        [],
        [root],
        ["--board", board],
        ["--this-board", root],
        ["--board", board, "--smoke", "'", root],
    ):
        assert boardcheck(*words).returncode == 2
    done = boardcheck("--board", "pi", root)
    assert done.returncode == 2 and "rpi-zero" in done.stderr
    assert "is not what" in boardcheck("--board", board, "--baseline", board, root).stderr


def test_progress_shows_only_on_a_terminal(board, root):
    assert boardcheck("--board", board, root).stderr == ""
    command = " ".join(str(word) for word in boardcheck("--board", board, root).args)
    shown = run(
        "script", "-qc", command, "/dev/null", env={**os.environ, "TERM": "xterm"}, input=""
    ).stdout
    assert re.search(r"#\] (\d) of \1 files", shown) and "PASS" in shown


@pytest.mark.plain
def test_this_board_also_tries_to_attach():
    report = json.loads(boardcheck("--this-board", "--json", "--check", "/bin/sh").stdout)
    results = {check["name"]: check["result"] for check in report["checks"]}
    assert results["libraries"] == "pass" and "attach" in results
    denied = run(
        OPENER.parent / "no_tracing",
        *boardcheck("--this-board", "--json", "--check", "/bin/sh").args,
    )
    assert causes(json.loads(denied.stdout)) == [("attach-denied", "warning")]
