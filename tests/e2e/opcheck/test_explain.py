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
        ("Error loading shared library ld-linux-x86-64.so.2: No such file", "wrong-libc"),
        ("Error relocating /x/p.so: __snprintf_chk: symbol not found", "wrong-libc"),
        ("libc.musl-x86_64.so.1: cannot open shared object file: No such", "wrong-libc"),
        ("Error loading shared library libgomp.so.1: No such file or", "library-not-found"),
        (
            "symbol f, version V not defined in file libv.so.1 with link time reference",
            "library-shadowed",
        ),
        ("OMP: Error #15: Initializing libiomp5.so, but found libomp.so already", "second-openmp"),
        ("libc.so.6: version `GLIBC_2.34' not found (required by /x/p.so)", "symbol-version"),
        ("AttributeError: _ARRAY_API not found", "numpy-abi"),
        ("RuntimeError: operator torchvision::nms does not exist", "extension-not-loaded"),
        ("NotFoundError: Op type not registered 'Mine' in binary running", "op-not-registered"),
        ("Didn't find op for builtin opcode 'ADD' version '9'", "op-not-registered"),
        ("RuntimeError: Encountered unresolved custom op: edgetpu-custom-op.", "op-not-registered"),
        (
            "Fatal error: ai.onnx.contrib:Mine(-1) is not a registered function/op",
            "op-not-registered",
        ),
        ("Could not find an implementation for Where(9) node with name", "kernel-missing"),
        ("No OpKernel was registered to support Op 'CudnnRNN' used by", "kernel-missing"),
    ],
)
def test_other_errors_of_loading(message, cause):
    assert ids(explain(message)) == [cause]


SITE = "ImportError: /nowhere/lib/python3.11/site-packages"


@pytest.mark.parametrize("width", [1000, 70, 45])
@pytest.mark.parametrize(
    ("message", "cause", "words"),
    [
        (
            f"{SITE}/nvidia/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, "
            "version libnvJitLink.so.12",
            "library-shadowed",
            "LD_LIBRARY_PATH",
        ),
        (f"{SITE}/torch/x.so: undefined symbol: ncclCommRegister", "library-shadowed", "libnccl"),
        (f"{SITE}/torch/x.so: undefined symbol: iJIT_IsActive", "dependency-version-skew", "mkl<"),
        (
            f"{SITE}/flash.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs",
            "runtime-version-skew",
            "made for your PyTorch",
        ),
        (f"{SITE}/app/x.so: undefined symbol: some_function", "dependency-version-skew", "again"),
        (
            "ImportError: libcudart.so.11.0: cannot open shared object file",
            "library-not-found",
            "CUDA 11",
        ),
        ("ImportError: libGL.so.1: cannot open shared object file", "library-not-found", "libgl1"),
        (
            "Op type not registered 'Addons>Gelu' in binary",
            "op-not-registered",
            "tensorflow-addons",
        ),
    ],
)
def test_somebody_who_ran_pip_is_not_told_to_link(message, cause, words, width):
    report = explain(run("fold", "-s", f"-w{width}", input=message).stdout)
    text = json.dumps(report["findings"])
    assert ids(report)[0] == cause and words in text
    assert "link line" not in text and "Compile" not in text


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
