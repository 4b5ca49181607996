"""Pasted errors, with no runtime at hand."""

import json
import os
import textwrap

import pytest
from support.harness import ids, run
from support.plugins import OPENER, build, calls, opcheck

ARENA = "_ZN6google8protobuf8internal9ArenaImpl15AllocateAlignedEm"
TRACEBACK = f"""Traceback (most recent call last):
  File "/nowhere/site-packages/tensorflow/python/framework/load_library.py", line 56, in \
load_op_library
tensorflow.python.framework.errors_impl.NotFoundError: /nowhere/_prefetching_ops.so: \
undefined symbol: {ARENA}
done
"""


def explain(text, *options):
    done = opcheck(
        "explain", "--json", *options, "-", input=text, env={**os.environ, "PATH": "/usr/bin"}
    )
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("symbol", "first"),
    [
        (ARENA, ["hidden-by-runtime", "protobuf-version-skew"]),
        (
            "_ZN6google8protobuf8internal26fixed_address_empty_stringE",
            ["hidden-by-runtime", "protobuf-version-skew", "cxx11-abi"],
        ),
        ("_ZN10tensorflow8internal21CheckOpMessageBuilder9NewStringB5cxx11Ev", ["cxx11-abi"]),
        ("_ZN10tensorflow12OpDefBuilder4AttrESs", ["cxx11-abi"]),
        (
            "_ZN10tensorflow6StatusC1ENS_5error4CodeESt17basic_string_viewIcSt11char_traitsIcEE",
            ["string-view-std"],
        ),
        (
            "_ZN4absl12lts_2022062320raw_logging_internal21internal_log_functionB5cxx11E",
            ["absl-inline-namespace"],
        ),
        ("_ZN3tsl5mutex6unlockEv", ["runtime-version-skew"]),
        ("_ZTIN10tensorflow8OpKernelE", ["not-linked", "typeinfo"]),
        ("_ZN3c105ErrorC2ENS_14SourceLocationESs", ["cxx11-abi"]),
        ("tsl::mutex::unlock()", ["runtime-version-skew"]),
        ("some_function", ["not-linked", "symbol-defined-nowhere"]),
    ],
)
def test_a_bare_symbol_is_ranked(symbol, first):
    report = explain(symbol + "\n")
    assert ids(report)[: len(first)] == first
    assert report["gaps"]


@pytest.mark.parametrize(
    "paste",
    [
        TRACEBACK.encode(),
        TRACEBACK.replace("\n", "\r\n").encode("utf-8-sig"),
        TRACEBACK.encode("utf-16"),
        textwrap.indent(TRACEBACK, "2026-01-05T10:00:01Z \x1b[31m[job]\x1b[0m ").encode(),
        textwrap.indent(TRACEBACK, "> ").encode(),
        json.dumps({"log": TRACEBACK}).encode(),
        *(
            run("fold", f"-w{width}", input=TRACEBACK).stdout.encode()
            for width in (40, 60, 80, 90, 120, 159)
        ),
    ],
    ids=lambda paste: len(paste),
)
def test_however_it_was_pasted_the_symbol_is_the_same(paste, tmp_path):
    (tmp_path / "paste").write_bytes(paste)
    assert json.loads(opcheck("explain", "--json", tmp_path / "paste").stdout)["symbol"] == ARENA


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (
            "libtensorflow_framework.so.1: cannot open shared object file: No such file",
            "runtime-soname-skew",
        ),
        ("ImportError: libcudart.so.11.0: cannot open shared object file", "library-not-found"),
        (
            "libstdc++.so.6: version `GLIBCXX_3.4.32' not found (required by /x/p.so)",
            "symbol-version",
        ),
        ("/x/p.so: wrong ELF class: ELFCLASS32", "wrong-architecture"),
        ("libgomp.so.1: cannot allocate memory in static TLS block", "static-tls"),
        ("/x/p.so: invalid ELF header", "library-unusable"),
        (
            "File already exists in database: tensorflow/core/framework/types.proto",
            "duplicate-proto",
        ),
        ("AlreadyExistsError: Op with name ZeroOut", "duplicate-op"),
    ],
)
def test_other_errors_of_loading(message, cause):
    assert ids(explain(message)) == [cause]


def test_a_warning_about_cuda_does_not_hide_the_error():
    log = """W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: \
libcudart.so.11.0: cannot open shared object file: No such file or directory
/x/p.so: cannot enable executable stack as shared object requires: Invalid argument"""
    assert ids(explain(log)) == ["executable-stack"]


def test_text_without_such_an_error_is_refused():
    done = opcheck("explain", "-", input="ValueError: shapes do not match\n")
    assert (done.returncode, done.stdout) == (3, "") and "standard input" in done.stderr


def test_a_plugin_at_hand_is_looked_at_unless_it_fails_otherwise(tmp_path):
    plugin = build(tmp_path / "p.so", calls("host_private"))
    report = explain(run(OPENER, plugin).stderr, "--against", OPENER)
    assert (ids(report), report["plugins"][0]["unresolved"], report["gaps"]) == (
        ["hidden-by-runtime"],
        ["host_private"],
        [],
    )
    assert explain(f"{plugin}: undefined symbol: other", "--against", OPENER)["plugins"] == []
