"""The cache of registries saves the runtime's start, and never changes an answer."""

import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
from support.harness import GRAPHTOP, graphtop, must
from support.models import GOLDEN, MODELS, compile_c, settings

LISTS = {"OPS": MODELS / "ops-1.15.bin", "KERNELS": MODELS / "kernels-1.15.bin"}

# A library that the runtime needs. It gives the version, and notes each start.
PART = """
#include <stdio.h>
const char *part_version(void) {{ return "{version}"; }}
__attribute__((constructor)) static void note(void) {{
    FILE *log = fopen("{log}", "a"); fputc('x', log); fclose(log);
}}
"""
VERSION = "const char *part_version(void); const char *TF_Version(void) { return part_version(); }"


class Runtime:
    def __init__(self, folder):
        self.folder, self.log, self.cache = folder, folder / "starts", folder / "cache"
        self.words = ["--against", folder / "libtensorflow.so.1", *settings(LISTS)]
        self.log.touch()
        self.build_part("late/libpart.so", "1.1")
        inner = compile_c("stand_in.c", folder / "inner.o", "-c", "-DTF_Version=unused")
        link = f"-L{folder}/late", "-lpart", f"-Wl,-rpath,{folder}/early:{folder}/late"
        must("cc", "-shared", "-fPIC", inner, "-xc", "-", "-o", self.words[1], *link, input=VERSION)

    def build_part(self, name, version):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        source = PART.format(version=version, log=self.log)
        must("cc", "-shared", "-fPIC", "-xc", "-", "-o", path, input=source)
        return path

    def ask(self, *words, **variables):
        """Its version, and whether it was started for that."""
        before = self.log.read_text()
        environment = {**os.environ, "GRAPHTOP_CACHE_DIR": str(self.cache), **variables}
        del environment["PYTEST_CURRENT_TEST"]  # It differs between a fixture and its test.
        self.text = must(GRAPHTOP, "registry", *self.words, *words, env=environment)
        return json.loads(self.text)["tensorflow"], self.log.read_text() != before


@pytest.fixture
def runtime(tmp_path):
    runtime = Runtime(tmp_path)
    assert runtime.ask() == ("1.1", True)
    return runtime


def test_the_second_answer_is_the_same_and_needs_no_start(runtime):
    first = runtime.text
    assert runtime.ask(OLDPWD="/elsewhere", SSH_TTY="/dev/pts/9") == ("1.1", False)
    assert runtime.text == first
    assert runtime.ask("--no-cache") == runtime.ask(GRAPHTOP_CACHE_DIR="") == ("1.1", True)


def test_any_other_setting_starts_it_again(runtime):
    assert runtime.ask("--env=TF_ENABLE_ONEDNN_OPTS=1")[1]
    assert runtime.ask(SOME_VENDORS_SWITCH="1")[1]
    assert not runtime.ask(SOME_VENDORS_SWITCH="1")[1]


def test_a_library_that_is_rewritten_with_its_size_and_time_is_noticed(runtime):
    path = runtime.folder / "late/libpart.so"
    before = path.stat()
    with open(path, "r+b") as file:
        file.write(path.read_bytes().replace(b"1.1\0", b"1.2\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [runtime.ask(), runtime.ask()] == [("1.2", True), ("1.2", False)]


def test_a_library_that_comes_to_hide_another_is_noticed(runtime):
    one, two = runtime.build_part("a/one.so", "1.2"), runtime.build_part("a/two.so", "1.3")
    (runtime.folder / "early").mkdir()
    for target, version in (one, "1.2"), (two, "1.3"):
        (runtime.folder / "early/libpart.so").unlink(missing_ok=True)
        (runtime.folder / "early/libpart.so").symlink_to(target)
        assert [runtime.ask(), runtime.ask()] == [(version, True), (version, False)]


def test_a_file_that_a_setting_names_is_noticed(runtime, tmp_path):
    setting = f"--env=KERNELS={shutil.copy(LISTS['KERNELS'], tmp_path / 'list')}"
    assert [runtime.ask(setting)[1], runtime.ask(setting)[1]] == [True, False]
    (tmp_path / "list").write_bytes(b"")
    assert runtime.ask(setting)[1] and '"device"' not in runtime.text


def test_a_damaged_entry_is_replaced(runtime):
    first, (entry,) = runtime.text, runtime.cache.glob("registries/*")
    whole = entry.read_bytes()
    for damaged in (
        b"",
        whole[:70],
        whole[:-2],
        whole.replace(b'"device":"CPU"', b'"device":"GPU"', 1),
        whole.replace(b"libpart.so", b"libpxrt.so"),
        GOLDEN.read_bytes(),
    ):
        entry.write_bytes(damaged)
        assert (runtime.ask(), runtime.text) == (("1.1", True), first)
    assert not runtime.ask()[1]


def test_the_entry_of_another_request_is_not_taken(runtime):
    (first,) = runtime.cache.glob("registries/*")
    runtime.ask(A="1")
    (second,) = set(runtime.cache.glob("registries/*")) - {first}
    shutil.copy(first, second)
    assert runtime.ask(A="1")[1]


def test_a_cache_that_others_may_write_or_that_cannot_be_made_is_done_without(runtime):
    (runtime.cache / "registries").chmod(0o777)
    assert runtime.ask() == runtime.ask(GRAPHTOP_CACHE_DIR="/dev/null/cache") == ("1.1", True)


def test_old_entries_make_room(runtime):
    for number in range(100):
        (runtime.cache / f"registries/{number:032x}").touch()
        os.utime(runtime.cache / f"registries/{number:032x}", (number, number))
    runtime.ask(A="1")
    assert (len(list(runtime.cache.glob("registries/*"))), runtime.ask()[1]) == (64, False)


def test_a_terminal_is_told_of_the_start(runtime):
    ours, theirs = pty.openpty()
    command = [GRAPHTOP, "registry", "--no-cache", *runtime.words]
    environment = dict(os.environ, TERM="xterm")
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment, check=True)
    assert b"Starting TensorFlow to read its kernels" in os.read(ours, 1000)
    os.close(ours), os.close(theirs)


def test_a_module_that_changes_or_appears_is_noticed(runtime, tmp_path):
    package = tmp_path / "site/tensorflow"
    (package / "python").mkdir(parents=True)
    shutil.copy(runtime.words[1], package / "python/_pywrap_tensorflow_internal.so")
    (package / "__init__.py").write_text(
        "import ctypes\n"
        "ctypes.CDLL(__path__[0] + '/python/_pywrap_tensorflow_internal.so')\n"
        "try:\n    import extra\nexcept ImportError:\n    pass\n"
    )
    runtime.words[1] = sys.executable
    runtime.words.append(f"--env=PYTHONPATH={package.parent}")
    assert [runtime.ask()[1], runtime.ask()[1]] == [True, False]
    (package.parent / "extra.py").write_text("")
    assert [runtime.ask()[1], runtime.ask()[1]] == [True, False]
    (package.parent / "extra.py").write_text("raise SystemExit('broken')")
    environment = dict(os.environ, GRAPHTOP_CACHE_DIR=str(runtime.cache))
    assert "broken" in graphtop("registry", *runtime.words, env=environment).stderr
