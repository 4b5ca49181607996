"""arm64 code that a board cannot run, beside twins that check first; and the size of pages."""

import gzip
import json
import os
import shutil

import pytest
from support.harness import must
from support.images import Image, causes, disk, fat, preflight, squashfs
from support.plugins import defines

pytestmark = pytest.mark.arm

ERROR, WARNING = [("cpu-too-old", "error")], [("cpu-too-old", "warning")]
INSTRUCTIONS = {
    "asimdhp": "fmov v1.4h, 0.5",
    "fphp": "fadd h0, h0, h0",
    "asimddp": "sdot v0.4s, v1.16b, v2.4b[1]",
    "asimdrdm": "sqrdmlah v0.4s, v1.4s, v2.s[1]",
    "lrcpc": "ldapr x0, [sp]",
    "atomics": "ldadd xzr, x0, [sp]",
    "sve": "ptrue p0.b",
    "bf16": "bfdot v0.4s, v1.8h, v2.2h[0]",
    "i8mm": "smmla v0.4s, v1.16b, v2.16b",
    "aes": "aese v0.16b, v1.16b",
    "sha2": "sha256su0 v0.4s, v1.4s",
    "pmull": "pmull v0.1q, v1.1d, v2.1d",
}
ON_A_PI_5 = set(INSTRUCTIONS) - {"sve", "bf16", "i8mm"}
ASKS = "unsigned long getauxval(unsigned long);"
JEMALLOC = r"""#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    if ((size_t)sysconf(_SC_PAGESIZE) <= SIZE) return 0;
    fputs("<jemalloc>: Unsupported system page size\n", stderr); abort(); }"""


def using(instruction, linkage="static"):
    architecture = ".arch armv8.6-a+fp16+sve+crypto"
    body = f'__asm__ volatile("{architecture}\\n{instruction}" ::: "x0"); return 0;'
    return f"__attribute__((noinline)) {linkage} int use(void) {{ {body} }}"


DOT = INSTRUCTIONS["asimddp"]
MAIN = "int main(void) { return use(); }"


@pytest.fixture
def pi(tmp_path):
    return Image("arm64", "rpi4", tmp_path / "root")


def test_each_feature_is_predicted_and_then_named_by_running(pi):
    for feature, instruction in INSTRUCTIONS.items():
        pi.program(using(instruction) + MAIN, "-O2", name=feature)
    report = pi.check(*(f"--smoke=/opt/{feature}" for feature in INSTRUCTIONS))
    for check in "processor", "run":
        found = [f for f in report["findings"] if f["check"] == check]
        assert {(f["id"], f["severity"]) for f in found} == set(ERROR)
        named = {f["path"] for f in found if f"feature {f['path'][5:]}." in f["evidence"][0]}
        assert named == {f"/opt/{feature}" for feature in INSTRUCTIONS}
    pi.board = "rpi5"
    assert {f["subject"] for f in pi.check()["findings"]} == set(INSTRUCTIONS) - ON_A_PI_5


@pytest.mark.parametrize("flags", ["-O0", "-O2 -s -no-pie", "-Os -static", "-O2 -static-pie"])
def test_only_code_behind_a_check_is_excused(pi, flags):
    guarded = "int main(void) { return getauxval(16) & 1 << 20 ? use() : 0; }"
    command = pi.program(ASKS + using(DOT) + guarded, *flags.split())
    assert causes(pi.check("--smoke", command)) == []
    in_vain = "int main(void) { if (getauxval(16) & 1 << 20) puts(0); return use(); }"
    pi.program(ASKS + using(DOT) + in_vain, *flags.split())
    assert causes(pi.check()) == ERROR


def test_what_may_never_run_is_a_warning(pi):
    pi.program(using(DOT) + "int main(int count) { return count > 1 ? use() : 0; }")
    assert causes(pi.check()) == WARNING


def test_a_library_by_where_its_code_is(pi):
    counts = "int v; int count(void) { return __atomic_fetch_add(&v, 1, 5); }"
    chooses = ASKS + "int choose(void) { return getauxval(16) & 1 << 20 ? use() : 0; }"
    at_load = "__attribute__((constructor)) static void start(void) { use(); }"
    table = '__asm__(".text\\n.word 0, 0x4e809400, 0x04000000, 1, 2");'
    resolver = """static int plain(void) { return 0; }
        static void *pick(long features) { return features & 1 << 20 ? use : plain; }
        int f(void) __attribute__((ifunc("pick")));"""
    for source, expected in [
        (using(DOT, "") + at_load, ERROR),
        (using(DOT) + "int PyInit_lib(void) { return use(); }", ERROR),
        (using(DOT, ""), WARNING),
        (using(DOT) + counts + "int f(int n) { return n ? use() : 0; }", WARNING),
        (using(DOT) + chooses + "int f(void) { return use() + 1; }", WARNING),
        (using(DOT) + chooses, []),
        (using(DOT) + resolver, []),
        (using("fcvt s0, h0", "") + at_load, []),
        (counts + table, []),
        (using("ldr s0, 1f; b 2f; 1: .float 2000; 2:", ""), []),
    ]:
        pi.library(source, "-O2")
        assert causes(pi.check()) == expected, source


def test_what_only_the_emulator_lacks_is_a_gap(pi):
    pi.board = "jetson-orin"
    report = pi.check("--smoke", pi.program(using("ldapur x0, [sp, 8]") + MAIN))
    assert (report["status"], causes(report)) == (4, [])


def test_running_imports_each_installed_extension(tmp_path):
    pi = Image("arm64", "rpi4", tmp_path / "root", "python-minimal", "dash", "python3-minimal")
    module = """struct { long a[5]; char *name; long b[8]; } m = { { 1 }, "fast" };
        void *PyModule_Create2(void *, int); int (*volatile hook)(void) = use;
        void *PyInit_fast(void) { hook(); return PyModule_Create2(&m, 3); }"""
    (version,) = (path.name for path in pi.root.glob("usr/lib/python3.*"))
    for package, instruction in ("good", "nop"), ("bad", DOT):
        place = f"../usr/local/lib/{version}/dist-packages/{package}/fast.abi3.so"
        pi.library(using(instruction) + module, name=place)
    report = pi.check("--run")
    assert [(f["check"], f["severity"]) for f in report["findings"]] == [
        ("run", "error"),
        ("processor", "warning"),
    ]
    assert report["findings"][0]["subject"] == "import bad"
    assert "dot product" in report["findings"][0]["summary"]
    assert "2 imports" in report["checks"][-1]["covered"]


@pytest.mark.parametrize("flag", ["-O0", "-O2"])
def test_jemalloc_is_built_for_one_page_size(pi, flag):
    command = pi.program(JEMALLOC, flag, "-DSIZE=4096")
    pi.assert_healthy(command)
    pi.use_large_pages()
    pi.assert_fault(("page-size", "error"), command, "Unsupported system page size")
    pi.assert_healthy(pi.program(JEMALLOC, flag, "-DSIZE=65536"))


def kernel(kib):
    flags = {4: 1, 16: 2, 64: 3}[kib] << 1
    return bytes(24) + bytes([flags]) + bytes(31) + b"ARM\x64" + bytes(3000)


def test_the_images_kernel_sets_the_page_size(pi, tmp_path):
    pi.library("int x = 1;" + defines("f"), "-Wl,-z,max-page-size=4096")
    (pi.root / "etc/fstab").write_text("/dev/mmcblk0p1 /boot/firmware vfat defaults 0 2\n")
    shutil.rmtree(pi.root / ("usr/share" if (pi.root / "lib").is_symlink() else "usr"))
    system = squashfs(pi.root, tmp_path / "system", "lz4")
    small = {"kernel8.img": gzip.compress(kernel(4))}
    both = small | {"kernel_2712.img": gzip.compress(kernel(16))}
    for board, bits, files, status in [
        ("rpi5", 12, {}, 1),
        ("rpi5", 16, small, 0),
        ("rpi5", 32, both, 1),
        ("rpi4", 32, both, 0),
        ("rpi5", 32, both | {"config.txt": b"[pi5]\r\nkernel=kernel8.img\r\n"}, 0),
        ("rpi5", 12, both | {"config.txt": b"#kernel=kernel8.img\n[pi4]\nkernel=kernel8.img"}, 1),
        ("rpi5", 12, both | {"config.txt": b"include my.txt", "my.txt": b"kernel=kernel8.img"}, 0),
        ("rpi5", 12, small | {"config.txt": b"[gpio4=1]\nkernel=other.img"}, 4),
        ("jetson-orin", 16, {"Image": kernel(64)}, 1),
    ]:
        image = disk(tmp_path / "a.img", "dos", fat(tmp_path / "boot", files, bits), system)
        assert preflight(board, image, "--check=/opt")["status"] == status, (board, files.keys())
    pi.board = "rpi5"
    (pi.root / "lib/modules/6.6.51+rpt-rpi-v8").mkdir(parents=True)
    assert "4 KiB pages of the kernel in /lib/modules" in json.dumps(
        pi.check("--check=/opt")["checks"]
    )
    (pi.root / "lib/modules/6.6.51+rpt-rpi-2712").mkdir()
    assert pi.check("--check=/opt")["status"] == 1


def test_a_qemu_that_cannot_set_the_page_size_is_a_gap(pi, tmp_path):
    newer = tmp_path / "qemu-aarch64"
    newer.write_text(
        '#!/bin/sh\ncase " $* " in " --version ") echo "qemu-aarch64 version 10.2.0"; exit;;\n'
        f'*" -p "*) exit 1;; esac\nexec {shutil.which("qemu-aarch64-static")} "$@"\n'
    )
    must("chmod", "+x", newer)
    report = preflight("rpi5", pi.root, "--run", env=os.environ | {"PATH": str(tmp_path)})
    assert (report["status"], causes(report)) == (4, [])
    assert "16 KiB" in report["gaps"][0]["what"]
