"""Images with musl. Each prediction is confirmed by musl's own loader, under QEMU."""

import shutil
from pathlib import Path

import pytest
from support.harness import FIXTURES, ROOT, must
from support.images import Image, causes
from support.plugins import calls, defines

pytestmark = pytest.mark.arm

CALL_COUNT = "int main(void) { return !count(); }"
PRINTS = 'int f(void) { return puts(""); }'


@pytest.fixture(scope="module")
def musl():
    return Path(must(ROOT / "scripts/unpack-debs", "arm64", "musl", "musl", "musl-dev"))


def loader_in(musl):
    return next(musl.glob("**/ld-musl-aarch64.so.1"))


class Alpine(Image):
    def __init__(self, musl, path):
        self.arch, self.board, self.root = "arm64", "rpi4", path
        self.start = musl / "usr/lib/aarch64-linux-musl"
        lib = loader_in(musl).parent
        self.libc = "-nostdlib", f"-L{lib}/aarch64-linux-musl", "-Wl,--no-as-needed", "-lc"
        for folder in "lib", "opt", "etc":
            (path / folder).mkdir(parents=True)
        shutil.copy(loader_in(musl), path / "lib")

    def program(self, source, *flags, **options):
        loader = "-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1"
        start = self.start / "Scrt1.o"
        return super().program(source, start, loader, *flags, *self.libc, **options)


@pytest.fixture
def alpine(musl, tmp_path):
    return Alpine(musl, tmp_path / "root")


def test_musl_searches_in_its_own_way(alpine):
    alpine.library(defines("leaf"), *alpine.libc, name="own/libleaf.so")
    own = f"-L{alpine.root}/opt/own", f"-Wl,-rpath-link,{alpine.root}/opt/own"
    alpine.library(calls("leaf", "count"), *own, "-lleaf", *alpine.libc, name="own/libown.so")
    # Under glibc, a RUNPATH would not serve the library's own needs.
    runpath = "-Wl,--enable-new-dtags,-rpath,/opt/own"
    alpine.assert_healthy(alpine.program(CALL_COUNT, *own, "-lown", runpath))
    command = alpine.program(CALL_COUNT, *own, "-lown")
    report = alpine.check("--smoke", command)
    assert {("library-not-found", "error"), ("command-fails", "error")} <= set(causes(report))
    (alpine.root / "etc/ld-musl-aarch64.path").write_text("/lib\n/opt/own\n")
    alpine.assert_healthy(command)


def test_a_static_program_that_checks_the_processor_first(alpine):
    source = """unsigned long getauxval(unsigned long);
        int main(void) { if (%s) __asm__ volatile(".inst 0x4e809400"); return 0; }"""
    flags = "-O2", "-s", "-static", "-nostdlib", alpine.start / "crt1.o", alpine.start / "libc.a"
    for test, expected in ("getauxval(16) & 1 << 20", []), ("getpid()", ["warning"]):
        Image.program(alpine, source % test, *flags, "-lgcc")
        assert [severity for _, severity in causes(alpine.check())] == expected


def test_musl_has_no_spare_static_tls(alpine):
    source = "__thread int t; int *f(void) { return &t; }"
    alpine.assert_healthy(alpine.opened(alpine.library(source, *alpine.libc)))
    command = alpine.opened(alpine.library(source, "-ftls-model=initial-exec", *alpine.libc))
    alpine.assert_fault(("static-tls", "error"), command, "initial-exec TLS")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int f(char *s) { return __sprintf_chk(s, 1, 9, s); }", "__sprintf_chk"),
        ("extern long __stack_chk_guard; long f(void) { return __stack_chk_guard; }", "ld-linux"),
    ],
)
def test_a_glibc_library_meets_musl(alpine, source, words):
    alpine.assert_fault(("wrong-libc", "error"), alpine.opened(alpine.library(source)), words)


def test_a_glibc_library_that_loads_is_a_warning(alpine):
    report = alpine.check("--smoke", alpine.opened(alpine.library(PRINTS)))
    assert causes(report) == [("wrong-libc", "warning")]


def test_what_is_built_for_musl_meets_glibc(alpine, musl, tmp_path):
    debian = Image("arm64", "rpi4", tmp_path / "debian")
    command = debian.opened(debian.library(PRINTS, *alpine.libc))
    debian.assert_fault(("wrong-libc", "error"), command, "libc.so")
    alpine.program((FIXTURES / "plugins/opener.c").read_text())
    shutil.copy(alpine.root / "opt/app", debian.root / "opt")
    (missing,) = [f for f in debian.check()["findings"] if f["id"] == "interpreter-missing"]
    assert "built for musl" in missing["evidence"][0]
    shutil.copy(loader_in(musl), debian.root / "lib")
    debian.assert_healthy("/opt/app /opt/lib.so")
