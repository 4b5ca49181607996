"""opcheck against real TensorFlow: the advice is applied, and the plugin then really loaded."""

import json
import os
import zipfile

import pytest
from support.differential import compare, libraries_under, really_load
from support.harness import ids, run
from support.plugins import OPCHECK, advised, build, calls, opcheck, package_of, verdict

OP = '#include "tensorflow/core/framework/op.h"\nREGISTER_OP("Sample").Input("x: float");'
STATUS = """#include "tensorflow/core/lib/core/status.h"
tensorflow::Status f() { return tensorflow::Status(tensorflow::error::UNKNOWN, "no"); }"""
ARENA = """#include <google/protobuf/arena.h>
long *f(google::protobuf::Arena *a) { return google::protobuf::Arena::CreateArray<long>(a, 9); }"""
C_OP = """void *TF_NewOpDefinitionBuilder(const char *), *TF_NewStatus(void);
void TF_RegisterOpDefinition(void *, void *);
__attribute__((constructor)) static void start(void) {
    for (int i = 0; i < TIMES; i++)
        TF_RegisterOpDefinition(TF_NewOpDefinitionBuilder("Sample"), TF_NewStatus());
}"""
OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"


def linked(python):
    library = next(package_of(python).glob("libtensorflow_framework.so.?"))
    return "-Wl,--no-as-needed", f"-L{library.parent}", f"-l:{library.name}"


def compiled(path, source, headers_of, *flags, first=()):
    include = f"-I{package_of(headers_of)}/include"
    return build(path, source, "-DNDEBUG", include, *flags, compiler="g++", first=first)


def assert_fixed(python, cause, broken, fixed):
    """`fixed` builds the plugin again with the words that were advised."""
    result = verdict(broken, against=python)
    assert ids(result)[0] == cause
    good = fixed(advised(result))
    assert ids(verdict(good, against=python)) == []
    truth = really_load(python, "tensorflow", [str(broken), str(good)])
    assert truth[str(good)] is None
    assert truth[str(broken)].split("undefined symbol: ")[1] in result["unresolved"]


@pytest.mark.tf1
@pytest.mark.parametrize(
    ("cause", "source", "wrong", "is_linked"),
    [
        ("cxx11-abi", OP, ["-std=c++14"], True),
        ("string-view-std", STATUS, ["-std=c++17", OLD_ABI], True),
        ("not-linked", STATUS, ["-std=c++14", OLD_ABI], False),
    ],
    ids=["abi", "standard", "link"],
)
def test_the_advised_flag_makes_it_load(python, cause, source, wrong, is_linked, tmp_path):
    def plugin(name, *more):
        return compiled(tmp_path / name, source, python, *wrong, *linked(python) * is_linked, *more)

    assert_fixed(python, cause, plugin("broken.so"), lambda words: plugin("good.so", *words))


@pytest.mark.tf1
def test_the_advised_headers_end_a_protobuf_skew(python, tmp_path):
    current = os.environ["GT_WHEEL_PYTHON"]

    def plugin(name, first=()):
        return compiled(tmp_path / name, ARENA, python, *linked(current), first=first)

    assert_fixed(
        current,
        "protobuf-version-skew",
        plugin("broken.so"),
        lambda words: plugin("good.so", words),
    )


@pytest.mark.tf1
def test_another_major_version_and_another_minor_one(python, tmp_path):
    current = os.environ["GT_WHEEL_PYTHON"]
    old = compiled(tmp_path / "old.so", STATUS, python, "-std=c++14", *linked(python))
    assert ids(verdict(old, against=current)) == ["runtime-soname-skew"]
    run(
        "patchelf",
        "--replace-needed",
        "libtensorflow_framework.so.1",
        "libtensorflow_framework.so.2",
        old,
        check=True,
    )
    assert ids(verdict(old, against=current))[0] == "runtime-version-skew"


@pytest.mark.tf1
def test_a_debug_build_is_a_warning(python, tmp_path):
    source = """#include "tensorflow/core/lib/core/refcount.h"
        void f(tensorflow::core::RefCounted *r) { r->Ref(); }"""
    flags = ("-std=c++14", OLD_ABI, *linked(python))
    assert ids(
        verdict(compiled(tmp_path / "p.so", source, python, *flags, "-UNDEBUG"), against=python)
    ) == ["ndebug"]
    assert ids(verdict(compiled(tmp_path / "p.so", source, python, *flags), against=python)) == []


@pytest.mark.wheel
@pytest.mark.parametrize(
    ("symbol", "warning"),
    [
        ("_ZN10tensorflow10OpRegistry6GlobalEv", "second-framework"),
        ("_ZN6google8protobuf23ShutdownProtobufLibraryEv", "second-protobuf"),
    ],
)
def test_a_second_copy_is_a_warning_and_using_the_first_is_not(python, symbol, warning, tmp_path):
    copy = build(tmp_path / "copy.so", f"void {symbol}(void) {{}}")
    user = build(tmp_path / "user.so", calls(symbol), *linked(python))
    assert [ids(verdict(plugin, against=python)) for plugin in (copy, user)] == [[warning], []]


@pytest.mark.tf1
def test_a_descriptor_of_the_runtime_is_predicted_to_abort(python, tmp_path):
    def plugin(name, file):
        source = f"""#include <google/protobuf/descriptor.h>
            static const char file[] = "\\n\\{len(file):03o}{file}\\022\\001p";
            using Pool = google::protobuf::DescriptorPool;
            static int done = (Pool::InternalAddGeneratedFile(file, sizeof file - 1), 0);"""
        return compiled(tmp_path / name, source, python, "-std=c++14", OLD_ABI, *linked(python))

    twice, once = (
        plugin("twice.so", "tensorflow/core/framework/types.proto"),
        plugin("once.so", "own/types.proto"),
    )
    assert [ids(verdict(each, against=python)) for each in (twice, once)] == [
        ["duplicate-proto"],
        [],
    ]
    truth = really_load(python, "tensorflow", [str(twice), str(once)])
    assert list(truth.values()) == ["died in a constructor", None]


@pytest.mark.wheel
def test_really_loading_finds_an_op_that_is_registered_twice(python, tmp_path):
    plugins = [build(tmp_path / f"{n}.so", C_OP, f"-DTIMES={n}", *linked(python)) for n in (1, 2)]
    once, twice = json.loads(opcheck("--json", "--load", "--against", python, *plugins).stdout)[
        "plugins"
    ]
    assert (once["loads"], once["tried"], ids(twice)) == (True, True, ["duplicate-op"])
    assert once["registered"] == {"ops": ["Sample"], "kernels": []}


@pytest.mark.wheel
def test_every_way_to_name_a_runtime(python, tmp_path):
    plugin = build(tmp_path / "p.so", calls("TF_NewStatus"), *linked(python))
    package = package_of(python)
    for runtime in (
        python,
        package,
        package.parent,
        package.parents[3],
        package / "libtensorflow_cc.so.2",
    ):
        assert verdict(plugin, against=runtime)["runtime"]["name"].startswith("TensorFlow")
    done = opcheck(plugin, env={**os.environ, "PATH": os.path.dirname(python)})
    assert done.stdout.startswith(f"{plugin} will load in TensorFlow 2.")


@pytest.mark.wheel
def test_a_wheel_that_asks_for_another_version(python, tmp_path):
    plugin = build(tmp_path / "p.so", calls("_ZN3tsl5mutex4goneEv"), *linked(python))
    with zipfile.ZipFile(tmp_path / "ops.whl", "w") as wheel:
        wheel.write(plugin, "ops/p.so")
        wheel.writestr(
            "ops-1.0.dist-info/METADATA", "Name: ops\nRequires-Dist: tensorflow<2.12,>=2.11\n"
        )
    result = verdict(tmp_path / "ops.whl", against=python)
    assert (ids(result), advised(result)) == (
        ["runtime-version-skew"],
        ["pip", "install", "tensorflow<2.12,>=2.11"],
    )


@pytest.mark.wheel
def test_explain_uses_the_runtime_in_a_traceback(python):
    text = f"""File "{package_of(python)}/python/framework/load_library.py", line 54
        ./gone.so: undefined symbol: _ZN6google8protobuf8internal9ArenaImpl15AllocateAlignedEm"""
    assert ids(json.loads(opcheck("explain", "--json", "-", input=text).stdout)) == [
        "protobuf-version-skew"
    ]


@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=getattr(pytest.mark, k)) for k in ("wheel", "tf1")]
)
def test_it_agrees_with_glibc_on_every_installed_library(python, kind):
    paths = libraries_under(package_of(python).parents[3])
    assert len(paths) > 100
    assert compare(OPCHECK, python, "tensorflow", paths)[1] == []


@pytest.mark.tf1
def test_real_wheels_are_judged_as_loading_judges_them(python):
    paths = libraries_under(os.environ["GT_TF1_PLUGINS"] + "/lib/python3.7/site-packages")
    matching, wrong = compare(OPCHECK, python, "tensorflow", paths)
    assert wrong == [] and list(matching.values()).count(None) > 10
    other, wrong = compare(OPCHECK, os.environ["GT_WHEEL_PYTHON"], "tensorflow", paths)
    assert wrong == [] and sum(message is not None for message in other.values()) > 10
