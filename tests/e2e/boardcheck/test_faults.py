"""Each fault is planted in a Debian image, predicted, and confirmed by running it under QEMU."""

import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.harness import FIXTURES, ROOT, must, run
from support.images import (
    FORMATS,
    GCC,
    OPENER,
    Image,
    boardcheck,
    causes,
    debian,
    preflight,
    qemu_version,
)
from support.plugins import build, calls, defines

pytestmark = pytest.mark.arm

MAIN = "int main(void) { return 0; }"
ATOMIC = "int v; int count(void) { return __atomic_fetch_add(&v, 1, 5); }"
DOT = """#include <arm_neon.h>
int32x4_t sum; int8x16_t a; int count(void) { sum = vdotq_s32(sum, a, a); return 0; }"""
FMA = "volatile float a = 1; int count(void) { return __builtin_fmaf(a, a, a) != 2; }"
CALL_COUNT = "int main(void) { return count(); }"
AT_LOAD = "__attribute__((constructor)) void start(void) { count(); }"
ERROR, WARNING = "error", "warning"


@pytest.fixture
def imx6(tmp_path):
    return Image("armhf", "imx6", tmp_path / "root")


@pytest.fixture
def pi(tmp_path):
    return Image("arm64", "rpi4", tmp_path / "root")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("arch", "board"), [("armhf", "odroid-xu4"), ("armel", "rpi-zero"), ("arm64", "rpi5")]
)
def test_a_clean_debian_passes_in_every_format(arch, board, kind, tmp_path):
    report = preflight(board, FORMATS[kind](debian(arch), tmp_path))
    assert (report["status"], causes(report), report["gaps"]) == (0, [], [])
    assert report["checks"] == preflight(board, debian(arch))["checks"]


def test_another_class(imx6):
    imx6.assert_healthy(imx6.opened(imx6.library(defines("f"))))
    command = imx6.opened(imx6.library(defines("f"), arch="arm64"))
    imx6.assert_fault(("wrong-architecture", ERROR), command, "wrong ELF class")


@pytest.mark.parametrize("arch", ["x86", "armhf"])
def test_another_machine(pi, arch):
    command = pi.opened(pi.library(defines("f"), arch=arch))
    pi.assert_fault(("wrong-architecture", ERROR), command, "lib.so")


def test_an_interpreter_that_is_not_there(tmp_path):
    armel = Image("armel", "imx6", tmp_path / "root")
    armel.assert_fault(
        ("interpreter-missing", ERROR), armel.program(MAIN, arch="armhf"), "ld-linux-armhf"
    )


def test_the_other_float_abi(imx6):
    shutil.copy(debian("armel") / "lib/arm-linux-gnueabi/libanl.so.1", imx6.root / "opt/soft.so")
    imx6.assert_fault(("float-abi", ERROR), imx6.opened("/opt/soft.so"), "No such file")


def test_armv7_on_armv6_is_one_finding_for_all_files():
    report = preflight("rpi-zero", debian("armhf"), "--run")
    assert set(causes(report)) == {("cpu-too-old", ERROR)}
    assert len(report["findings"][0]["files"]) > 300
    assert [f["summary"] for f in report["findings"] if "SIGILL" in f["summary"]]


def test_march_does_not_help_a_newer_toolchain(tmp_path):
    armel = Image("armel", "rpi-zero", tmp_path / "root")
    command = armel.program(MAIN, "-static", "-marm", "-march=armv6+fp", arch="armhf")
    armel.assert_fault(("cpu-too-old", ERROR), command, "SIGILL")


def test_vfpv4_is_a_warning_until_it_runs(imx6):
    command = imx6.program(FMA + CALL_COUNT, "-O2", "-fno-inline", "-mfpu=neon-vfpv4")
    imx6.assert_fault(
        ("cpu-too-old", WARNING),
        command,
        "count in app dies of an illegal instruction: it needs fused",
    )
    imx6.board = "odroid-xu4"
    imx6.assert_healthy(command)


def test_a_neon_tag_alone_is_harmless(imx6, tmp_path):
    profile = json.loads(boardcheck("profile", "imx6").stdout)
    no_d32 = ",vfp-d32=off" * (qemu_version() >= 9)
    profile |= {"features": "vfp vfpv3", "processors": {"arm": "cortex-a9,neon=off" + no_d32}}
    imx6.board = tmp_path / "tegra.json"
    imx6.board.write_text(json.dumps(profile))
    assert imx6.check("--smoke", imx6.program(MAIN))["status"] == 0


@pytest.mark.parametrize("processor", ["cortex-a99", "cortex-a9,turbo=on"])
def test_a_processor_that_qemu_refuses_is_a_gap(imx6, tmp_path, processor):
    profile = json.loads(boardcheck("profile", "imx6").stdout)
    imx6.board = tmp_path / "board.json"
    imx6.board.write_text(json.dumps(profile | {"processors": {"arm": processor}}))
    report = imx6.check("--smoke", imx6.program(MAIN))
    assert (report["status"], causes(report)) == (4, [])
    assert processor in report["gaps"][0]["why"]


def test_libatomic_left_out_of_the_image_or_the_link(imx6):
    source = "struct { char a[64]; } x, y; int count(void) { __atomic_load(&x, &y, 5); return 0; }"
    imx6.assert_fault(("not-linked", ERROR), imx6.opened(imx6.library(source)), "__atomic_load")
    command = imx6.opened(imx6.library(source, "-latomic"))
    imx6.assert_healthy(command)
    for path in imx6.root.rglob("libatomic.so*"):
        path.unlink()
    imx6.assert_fault(("library-not-found", ERROR), command, "libatomic.so.1")


def test_a_version_newer_than_the_images(imx6, tmp_path):
    (tmp_path / "map").write_text("GLIBCXX_3.4.99 { global: count; };")
    flags = f"-Wl,--version-script={tmp_path}/map,-soname,libstdc++.so.6"
    newer = build(tmp_path / "new.so", defines("count"), flags, compiler=GCC["armhf"])
    imx6.assert_fault(("symbol-version", ERROR), imx6.program(CALL_COUNT, newer), "GLIBCXX_3.4.99")


def test_small_pages(pi):
    command = pi.opened(pi.library("int x = 1;" + defines("f"), "-Wl,-z,max-page-size=4096"))
    pi.assert_healthy(command)
    pi.use_large_pages()
    pi.assert_fault(("page-size", ERROR), command, "aligned")


def test_lse_atomics_on_a_pi_4(pi):
    pi.assert_healthy(pi.program(ATOMIC + CALL_COUNT))
    command = pi.program(ATOMIC + CALL_COUNT, "-march=armv8.1-a")
    pi.assert_fault(
        ("cpu-too-old", ERROR),
        command,
        "count in app dies of an illegal instruction: it needs LSE",
    )
    pi.use_large_pages()
    pi.assert_healthy(command)


def test_the_dot_product_in_a_plugins_constructor(pi):
    plugin = pi.library(DOT + AT_LOAD, "-march=armv8.2-a+dotprod")
    words = "--against", pi.program(MAIN), "--plugin", plugin
    assert causes(pi.check(*words)) == [("cpu-too-old", ERROR)]
    _, finding = pi.check(*words, "--run")["findings"]
    assert (finding["id"], finding["path"]) == ("cpu-too-old", plugin)
    assert "count in lib.so" in finding["summary"] and "dot product" in finding["summary"]


@pytest.mark.parametrize("arch", ["armhf", "arm64"])
def test_static_tls(arch, tmp_path):
    image = Image(arch, "rpi4", tmp_path / "root")

    def library(size):
        source = f"__thread char t[{size}]; char *f(void) {{ return t; }}"
        return image.opened(image.library(source, "-ftls-model=initial-exec"))

    image.assert_healthy(library(1024))
    image.assert_fault(("static-tls", ERROR), library(2048), "static TLS")
    image.assert_healthy(library(2048), "--env=GLIBC_TUNABLES=glibc.rtld.optional_static_tls=4096")


def test_only_a_library_may_leave_symbols_to_the_program_that_opens_it(pi):
    pi.library(calls("from_host"))
    assert causes(pi.check()) == []
    pi.program(CALL_COUNT, "-Wl,--unresolved-symbols=ignore-all,--export-dynamic")
    assert causes(pi.check()) == [("symbol-defined-nowhere", ERROR)]


def test_a_library_that_only_the_program_that_opens_it_finds(pi):
    pi.library(defines("count"), name="own/libown.so")
    pi.library(calls("count"), f"-L{pi.root}/opt/own", "-lown")
    assert causes(pi.check()) == [("library-not-found", WARNING)]
    pi.program(CALL_COUNT, f"-L{pi.root}/opt/own", "-lown", "-Wl,-rpath,/opt/own")
    assert causes(pi.check()) == []


def test_an_extension_finds_a_library_through_the_rpath_of_its_python(pi):
    pi.library(defines("count"), name="lib/libown.so")
    module = "lib/python3.11/site-packages/m.so"
    pi.library(calls("count", "PyInit_m"), f"-L{pi.root}/opt/lib", "-lown", name=module)
    (pi.root / "opt/bin").mkdir()
    pi.program(OPENER, name="bin/python3.11")
    assert causes(pi.check()) == [("library-not-found", WARNING)]
    python = pi.program(
        OPENER, "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib", name="bin/python3.11"
    )
    pi.assert_healthy(f"{python} /opt/{module}")


def test_an_extension_for_numpy_1_under_numpy_2(pi):
    source = 'char *text = "_ARRAY_API is NULL pointer";' + calls("PyCapsule_GetPointer")
    site = Path(pi.library(source, name="lib/python3.11/site-packages/m.so")).parent
    (pi.root / "opt/bin").mkdir()
    pi.program(MAIN, name="bin/python3.11")
    record = pi.root / site.relative_to("/") / "numpy-1.26.4.dist-info"
    record.mkdir()
    assert causes(pi.check()) == []
    record.rename(record.with_name("numpy-2.0.0.dist-info"))
    assert causes(pi.check()) == [("numpy-abi", ERROR)]
    source = 'char *text = "numpy.core.multiarray _ARRAY_API";' + calls("PyCapsule_GetPointer")
    pi.library(source, name="lib/python3.11/site-packages/m.so")
    assert [gap["what"] for gap in pi.check()["gaps"]] == ["whether m.so works with NumPy 2"]


def test_python_tags(pi):
    def module(tag):
        pi.library(defines("PyInit_m"), name=f"lib/python3.11/m.cpython-{tag}-linux-gnu.so")
        return causes(pi.check())

    assert module("39-aarch64") == [("python-tag", ERROR)]
    assert module("311-x86_64") == [("python-tag", ERROR)] * 2
    assert module("311-aarch64") == []


def test_a_python_names_its_platform_as_its_own_modules_do(imx6):
    def module(name):
        imx6.library(defines("PyInit_m"), name=f"lib/python3.11/{name}.so")
        return causes(imx6.check())

    assert module("lib-dynload/own.cpython-311-arm-linux-gnueabi") == []
    assert module("site-packages/m.cpython-311-arm-linux-gnueabihf") == [("python-tag", ERROR)]
    assert module("site-packages/m.cpython-311-arm-linux-gnueabi") == []


def test_an_unaligned_access_in_the_smoke_command(imx6):
    source = """long long v[2]; int main(void) {
        __asm__ volatile("vst1.8 {d0}, [%0:64]" : : "r"((char *)v + 4) : "memory"); return 0; }"""
    report = imx6.check("--smoke", imx6.program(source, "-mfpu=neon"))
    assert [(f["check"], f["path"]) for f in report["findings"]] == [("alignment", "/opt/app")]


def test_without_qemu_running_is_a_gap(pi):
    words = "--run", "--against", "/bin/sh", "--smoke", "true"
    report = preflight("rpi4", pi.root, *words, env={**os.environ, "PATH": "/nowhere"})
    assert (report["status"], len(report["gaps"]), causes(report)) == (4, 2, [])


def test_what_is_named_must_be_in_the_image(pi):
    assert causes(pi.check("--against", "/usr/bin/python3")) == [("runtime-missing", ERROR)]
    assert causes(
        pi.check(
            "--against",
            "/bin/sh",
            "--plugin",
            run("gcc", "-print-file-name=libm.so.6").stdout.strip(),
        )
    ) == [("plugin-missing", ERROR)]
    assert boardcheck("--board", "rpi4", "--check", "/no/such", pi.root).returncode == 3


def test_a_named_program_answers_for_all_that_it_needs(pi):
    pi.library("int x = 1;" + defines("count"), "-Wl,-z,max-page-size=4096", name="libsmall.so")
    pi.board = "rpi5"
    assert causes(pi.check("--check", "/bin/sh")) == []
    app = pi.program(CALL_COUNT, f"-L{pi.root}/opt", "-lsmall", "-Wl,-rpath,$ORIGIN")
    assert causes(pi.check("--check", app)) == [("page-size", ERROR)]


@pytest.mark.parametrize(
    ("op", "expected"), [("NoOp", []), ("Absent", [("op-not-registered", ERROR)])]
)
def test_models_against_the_images_own_registry_or_a_saved_one(pi, op, expected, tmp_path):
    models = FIXTURES / "models"
    model = tmp_path / "model.pbtxt"
    model.write_text(f'node {{ name: "n" op: "{op}" }}')
    pi.library((models / "stand_in.c").read_text(), name="libtensorflow.so.1")
    for name in ("ops", "kernels"):
        shutil.copy(models / f"{name}-1.15.bin", pi.root / name)
    words = (
        "--model",
        model,
        "--against",
        "/opt/libtensorflow.so.1",
        "--env=OPS=/ops",
        "--env=KERNELS=/kernels",
    )
    assert pi.check(*words)["status"] == 4
    for source in (["--run"], ["--registry", models / "registry-1.json"]):
        report = pi.check(*words, *source)
        assert (causes(report), report["gaps"]) == (expected, [])
    assert causes(pi.check(*words, "--run", "--env=FAULT=crash-at-start")) == [
        ("runtime-fails", ERROR)
    ]


def test_litert_and_onnx_models_each_need_their_own_registry(pi):
    onnx = "--model", ROOT / "tests/fuzz/corpus/onnx/conv_int8.onnx"
    litert = "--model", ROOT / "tests/fuzz/corpus/litert/custom.tflite"
    registry = "--registry", FIXTURES / "models/registry-1-onnx.json"
    report = pi.check(*onnx, *registry)
    assert (causes(report), report["gaps"]) == ([("kernel-missing", ERROR)], [])
    assert len(pi.check(*onnx, *litert, *registry)["gaps"]) == 1
    assert causes(pi.check(*litert, "--run")) == [("runtime-missing", ERROR)]


def test_a_baseline_forgives_only_what_it_has(pi, tmp_path):
    pi.library(defines("f"), arch="x86")
    golden = FIXTURES / "boards/baseline-1.json"
    assert (pi.check()["status"], pi.check("--baseline", golden)["status"]) == (1, 0)
    saved = tmp_path / "saved.json"
    saved.write_text(
        json.dumps(pi.check("--baseline", golden), indent=1), "utf-8-sig", newline="\r\n"
    )
    assert pi.check("--baseline", saved)["status"] == 0

    pi.library(defines("f"), arch="x86", name="more.so")
    words = "--baseline", saved, "--junit", tmp_path / "out.xml", "--sarif", tmp_path / "out.sarif"
    done = boardcheck("--board", "rpi4", *words, pi.root)
    assert done.returncode == 1 and "but not for /opt/more.so" in done.stdout
    assert [
        case.get("name")
        for case in ElementTree.parse(tmp_path / "out.xml").iter("testcase")
        if len(case)
    ] == ["processor"]
    assert (
        json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"][0]["ruleId"]
        == "wrong-architecture"
    )


def test_a_note_without_advice_is_saved_for_ci(tmp_path):
    words = "--junit", tmp_path / "out.xml", "--sarif", tmp_path / "out.sarif"
    done = boardcheck("--board", "rpi3", *words, must(ROOT / "tests/arm/tensorflow-root"))
    results = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert "note" in [result["level"] for result in results]
    assert (done.stderr, "(null)" in json.dumps(results)) == ("", False)


def test_the_real_tensorflow_passes_until_a_library_goes_or_glibc_is_too_old(tmp_path):
    whole = must(ROOT / "tests/arm/tensorflow-root")
    words = "--against", "/usr/bin/python3"
    report = preflight("rpi4", whole, *words)
    assert (report["status"], causes(report)) == (0, [])
    assert report["checks"][-1]["covered"].startswith("TensorFlow 2.")

    root = tmp_path / "root"
    must(
        "cp",
        "-a",
        "--link" if os.stat(whole).st_dev == tmp_path.stat().st_dev else "--",
        whole,
        root,
    )
    library = next(root.rglob("libstdc++.so.6"))
    library.rename(tmp_path / "away")
    (finding,) = [f for f in preflight("rpi4", root, *words)["findings"] if f["severity"] != "note"]
    assert (finding["id"], finding["subject"]) == ("library-not-found", "libstdc++.so.6")

    # An older glibc is one that lacks the newer versions.
    (tmp_path / "away").rename(library)
    library = next(root.rglob("libm.so.6"))
    older = library.read_bytes().replace(b"GLIBC_2.27\0", b"GLIBC_2.19\0")
    library.unlink()
    library.write_bytes(older)
    (finding,) = [f for f in preflight("rpi4", root, *words)["findings"] if f["severity"] != "note"]
    assert finding["id"] == "symbol-version"
    assert any("libtensorflow" in path for path in finding["files"])


@pytest.mark.parametrize(
    "arch", [pytest.param(it, marks=pytest.mark.xdist_group(it)) for it in ("armhf", "arm64")]
)
def test_on_the_board_itself(arch, request):
    guest = request.getfixturevalue(arch)
    profile = json.loads(guest.run("boardcheck profile").output)
    assert (profile["architecture"], profile["page_size"]) == ({"armhf": 7, "arm64": 8}[arch], 4096)
    assert "arm" in profile["processors"]
    report = json.loads(guest.run("boardcheck --this-board --json --check /bin/faults").output)
    checks = {check["name"]: check for check in report["checks"]}
    assert (causes(report), checks["attach"]["result"]) == ([], "pass")
    assert "these trap" in checks["alignment"]["covered"]
