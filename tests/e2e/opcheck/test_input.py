"""Bad files, many files, and the reports for CI."""

import json
import os
import random
import shutil
import zipfile
from xml.etree import ElementTree

import pytest
from support.harness import ids, needs_glibc, run
from support.plugins import OPENER, build, calls, defines, opcheck


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(*words):
    return opcheck("--against", OPENER, *words)


@pytest.mark.parametrize(
    ("contents", "kind"),
    [
        (b"", "empty"),
        (b"hello, world\n", "text, not an ELF file"),
        (b"/* GNU ld script */\nGROUP ( libc.so.6 )\n", "a linker script"),
        (b"!<arch>\n", "a static archive"),
        (b"\xcf\xfa\xed\xfe" + bytes(60), "a macOS library"),
        (b"MZ\x90" + bytes(60), "a Windows library"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (b"\x7fELF\x02\x01", "an ELF file that is truncated"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(contents, kind, tmp_path):
    (tmp_path / "p.so").write_bytes(contents)
    done = check("p.so")
    assert (done.returncode, done.stdout) == (3, "")
    assert f"p.so is {kind}" in done.stderr


def test_what_is_not_a_whole_library(tmp_path):
    os.truncate(build("cut.so", defines("f")), 5000)
    os.symlink("loop.so", "loop.so")
    os.mkfifo("fifo.so")
    os.mkdir("empty")
    (tmp_path / "bad.whl").write_text("no zip")
    for name, words in {
        "cut.so": "is truncated",
        "loop.so": "a loop of symbolic links",
        "fifo.so": "not a regular file",
        "absent.so": "No such file",
        "empty": "holds no Linux libraries",
        "bad.whl": "bad.whl",
        OPENER: "is a program",
        build("closed.so", defines("f"), "-Wl,-z,nodlopen"): "nodlopen",
    }.items():
        done = check(name)
        assert done.returncode == 3 and words in done.stderr and str(name) in done.stderr


def test_a_bad_operand_does_not_hide_the_others():
    done = check("--json", "absent.so", build("good.so", defines("f")))
    report = json.loads(done.stdout)
    assert (done.returncode, len(report["plugins"]), len(report["gaps"])) == (3, 1, 1)
    assert check("absent.so", build("bad.so", calls("gone"))).returncode == 1


def test_bad_usage_and_a_bad_runtime():
    plugin = build("p.so", defines("f"))
    assert [
        opcheck(*words).returncode for words in ([], ["--env=x", plugin], ["--timeout=0", plugin])
    ] == [2, 2, 2]
    done = opcheck("--against", "/no/such/python", plugin)
    assert done.returncode == 3 and "/no/such/python" in done.stderr
    done = opcheck("--against", "/usr/bin/python3", build("op.so", calls("TF_Version")))
    assert done.returncode == 3 and "has no TensorFlow" in done.stderr


def test_damaged_libraries_never_crash_it(tmp_path):
    source = """#include <string>
        __thread int n; void gone(std::string); void f() { gone(std::to_string(n)); }"""
    image = (tmp_path / build("seed", source, "-g", compiler="g++")).read_bytes()
    chance = random.Random(5)
    for number in range(400):
        damaged = bytearray(image)
        for _ in range(chance.choice([1, 4, 30])):
            damaged[chance.randrange(chance.choice([700, 9000, len(image)]))] = chance.choice(
                [0, 1, 0x7F, 0xFF]
            )
        (tmp_path / f"{number}.so").write_bytes(damaged)
    done = check("--json", ".")
    assert (done.returncode, done.stderr) == (1, "")
    assert len(json.loads(done.stdout)["plugins"]) == 400


@pytest.fixture
def package():
    """As auditwheel leaves one: only the module has the path to the bundled libraries."""
    build("tree/pkg.libs/libleaf.so", defines("leaf"))
    build("tree/pkg.libs/libmid.so", calls("leaf", "mid"), "-Ltree/pkg.libs", "-lleaf")
    flags = ("-Ltree/pkg.libs", "-lmid", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../pkg.libs")
    build("tree/pkg/good.so", calls("mid"), *flags)
    build("tree/pkg/bad.so", calls("gone"))
    return "tree"


@pytest.mark.parametrize("is_wheel", [False, True])
def test_a_directory_or_wheel_is_checked_whole(package, is_wheel, tmp_path):
    (tmp_path / "tree/pkg/cut.so").write_text("")
    if is_wheel:
        package = shutil.move(
            shutil.make_archive("pkg", "zip", package), "pkg-1.0-py3-none-any.whl"
        )
    report = json.loads(check("--json", package).stdout)
    assert {plugin["path"]: ids(plugin) for plugin in report["plugins"]} == {
        f"{package}/pkg.libs/libleaf.so": [],
        f"{package}/pkg.libs/libmid.so": ["loads-as-dependency"],
        f"{package}/pkg/bad.so": ["symbol-defined-nowhere"],
        f"{package}/pkg/cut.so": ["library-unusable"],
        f"{package}/pkg/good.so": [],
    }
    assert check(package).stdout.startswith("2 of 5 libraries will not load in opener.")


def test_a_wheel_cannot_write_outside_its_directory(tmp_path):
    with zipfile.ZipFile("odd.whl", "w") as wheel:
        wheel.write(build("p", defines("f")), "p.so")
        wheel.writestr(f"../../..{tmp_path}/out.so", "text")
    (tmp_path / "scratch").mkdir()
    opcheck("--against", OPENER, "odd.whl", env={**os.environ, "TMPDIR": str(tmp_path / "scratch")})
    assert not (tmp_path / "out.so").exists() and not list((tmp_path / "scratch").iterdir())


def test_names_stay_text_in_every_report(tmp_path):
    name = build('a<&"\x1b[2J b.so', calls("gone"))
    build("fine.so", defines("f"))
    done = check("--junit", "out.xml", "--sarif", "out.sarif", name, "fine.so", "absent.so")
    assert done.returncode == 1 and "\x1b" not in done.stdout

    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert (
        suite[0].get("name").startswith('a<&"')
        and suite[0][0].get("type") == "symbol-defined-nowhere"
    )

    (result,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("symbol-defined-nowhere", "error")
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        == "a%3C%26%22%1B%5B2J%20b.so"
    )


def test_names_are_no_links_or_placeholders_and_reports_are_for_others_to_read(tmp_path):
    name = build("[x](y){0}\uffff.so", calls("gone"))
    opcheck("--against", OPENER, "--junit", "out.xml", "--sarif", "out.sarif", name, umask=0o022)
    assert ElementTree.parse("out.xml").find(".//testcase").get("name") == r"[x](y){0}\uffff.so"
    (result,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert r"\[x\](y){{0}}" in result["message"]["text"]
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("out.*")} == {0o644}


def test_a_report_that_cannot_be_written_is_refused_first():
    done = check("--junit", "no/such/out.xml", build("p.so", defines("f")))
    assert (done.returncode, done.stdout) == (3, "") and "no/such/out.xml" in done.stderr


def test_strict_fails_on_a_warning():
    build("p.so", "void TF_InitKernel() {}", compiler="g++")
    assert [check(*strict, "p.so").returncode for strict in ([], ["--strict"])] == [0, 1]


@pytest.fixture
def root(tmp_path):
    libraries = [word for word in run("ldd", OPENER).stdout.split() if word.startswith("/")]
    for path in (*libraries, OPENER):
        target = tmp_path / "root" / str(path)[1:]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


@pytest.fixture
def cached(root, tmp_path):
    """Whether a plugin loads in the root, after ldconfig has been told of /opt/lib."""
    (tmp_path / "root/etc").mkdir()
    (tmp_path / "root/etc/ld.so.conf").write_text("/opt/lib\n")
    build("root/opt/lib/libleaf.so", defines("leaf"), "-Wl,-soname,libleaf.so")

    def loads(*flags, status=0):
        build("root/p.so", calls("leaf"), "-Lroot/opt/lib", "-lleaf", *flags)
        run("/sbin/ldconfig", "-r", "root", check=True)
        return check("--root", "root", "/p.so").returncode == status

    return loads


def test_nodefaultlib_skips_only_the_default_directories_in_the_cache(cached):
    assert cached("-Wl,-z,nodefaultlib")
    shutil.move("root/opt/lib/libleaf.so", "root/lib/x86_64-linux-gnu")
    assert cached("-Lroot/lib/x86_64-linux-gnu")
    assert not cached("-Lroot/lib/x86_64-linux-gnu", "-Wl,-z,nodefaultlib")


@needs_glibc(33, "glibc-hwcaps")
def test_of_the_copies_in_the_cache_the_one_for_any_processor_is_judged_with_a_gap(cached):
    tuned = "root/opt/lib/glibc-hwcaps/x86-64-v4/libleaf.so"
    build(tuned, defines("other"), "-Wl,-soname,libleaf.so")
    assert cached(status=4)


def test_a_root_is_all_that_is_searched(root):
    build("root/opt/fine.so", defines("f"))
    build("root/opt/math.so", "double cos(double); double f(double x) { return cos(x); }", "-lm")
    assert check("--root", "root", "/opt/fine.so").returncode == 0
    report = json.loads(check("--json", "--root", "root", "/opt/math.so").stdout)
    assert ids(report) == ["library-not-found"]
