"""What `graphtop kernels` says of LiteRT and ONNX models, against what real runtimes then do."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.harness import graphtop, ids
from support.models import kernels, made_once, run_script, save_registry

pytestmark = pytest.mark.edge
AGES = "old", "new"

# The findings on the old runtime, and on the new one. Other models have none.
CAUSES = {
    "new_opset.onnx": (["opset-too-new"], []),
    "new_ir.onnx": (["format-too-new"], []),
    "conv_int8.onnx": (["kernel-missing"], []),
    "op_of_later_opset.onnx": (["op-not-registered"],) * 2,
    "custom.onnx": (["op-not-registered"],) * 2,
    "expanded_without_kernel.onnx": (["kernel-missing"],) * 2,
    "deprecated.onnx": (["op-removed"],) * 2,
    "unknown_attribute.onnx": (["attr-unknown"],) * 2,
    "missing_attribute.onnx": (["attr-missing"],) * 2,
    "input_count.onnx": (["node-invalid"],) * 2,
    "type_not_allowed.onnx": (["type-not-allowed"],) * 2,
    "mixed_types.onnx": (["type-not-allowed"],) * 2,
    "loop_double.onnx": (["type-not-allowed"],) * 2,
    "layout_1.onnx": (["kernel-refuses"],) * 2,
    "two_faults.onnx": (["kernel-missing"] * 2,) * 2,
    "inferred_double.onnx": (["kernel-missing"],) * 2,
    "branch_double.onnx": (["kernel-missing"],) * 2,
    "function_double.onnx": (["kernel-missing"],) * 2,
    "dense_12.tflite": (["kernel-missing"], []),
    "rsqrt_int16.tflite": (["kernel-refuses"], []),
    "bfloat16.tflite": (["format-too-new"], []),
    "future_op.tflite": (["op-not-registered"],) * 2,
    "future_in_subgraph.tflite": (["kernel-missing"],) * 2,
    "future_unused.tflite": (["kernel-missing"],) * 2,
    "custom.tflite": (["op-not-registered"],) * 2,
    "flex.tflite": (["op-needs-flex"],) * 2,
    "everything.tflite": (
        ["op-needs-flex", "op-not-registered", "kernel-missing", "kernel-missing"],
        ["op-needs-flex", "op-not-registered", "kernel-missing"],
    ),
}
ONLY_LOADING_TELLS = "shapes.onnx", "wrong_inputs.tflite"


def python_of(age):
    variable = f"GT_EDGE_{age.upper()}"
    return os.environ.get(variable) or pytest.fail(f"{variable} is not set; scripts/test sets it")


@pytest.fixture
def folder(tmp_path_factory):
    """The small models, and registries such as old.onnx.json."""

    def make(folder):
        run_script(python_of("old"), "onnx_small.py", {}, folder)
        run_script(python_of("new"), "litert_small.py", {}, folder)
        for age in AGES:
            for suffix, framework in ("onnx", "onnxruntime"), ("tflite", "litert"):
                path = folder / f"{age}.{suffix}.json"
                save_registry(path, python_of(age), {}, "--framework", framework)

    return made_once(tmp_path_factory, "edge", make)


def errors_of(age, paths):
    return json.loads(run_script(python_of(age), "load.py", {}, input="\n".join(map(str, paths))))


def check(folder, age, path, *words):
    return kernels(path, "--registry", folder / f"{age}{path.suffix}.json", *words)


@pytest.mark.parametrize("age", AGES)
def test_verdicts_and_causes_are_those_of_a_real_load(folder, age):
    paths = [*folder.glob("*.onnx"), *folder.glob("*.tflite")]
    paths = [path for path in paths if path.name not in ONLY_LOADING_TELLS]
    errors, said, seen = errors_of(age, paths), {}, {}
    for path in paths:
        report = check(folder, age, path)
        said[path.name] = report["status"], ids(report)
        seen[path.name] = (
            int(bool(errors[str(path)])),
            CAUSES.get(path.name, ([], []))[age == "new"],
        )
    assert said == seen
    assert set(CAUSES) < set(said)


@pytest.mark.parametrize("age", AGES)
def test_onnx_node_tests_agree_with_a_real_load(folder, age):
    (site,) = Path(python_of("old")).parents[1].glob("lib/python3*/site-packages")
    paths = sorted(site.glob("onnx/backend/test/data/node/*/model.onnx"))
    assert len(paths) > 1000
    wrong = {}
    for path, error in errors_of(age, paths).items():
        done = graphtop("kernels", path, "--registry", folder / f"{age}.onnx.json")
        # Without the locale, some releases load StringNormalizer and fail when it runs.
        if done.returncode != bool(error) and "needs the locale" not in done.stdout:
            wrong[path] = error, done.stdout[:200], done.stderr
    assert wrong == {}


@pytest.mark.parametrize("name", ONLY_LOADING_TELLS)
def test_a_runtime_at_hand_also_loads_the_model(folder, name):
    report = kernels(folder / name, "--against", python_of("old"))
    assert (ids(report), "loaded" in report) == (["load-fails"], False)
    report = kernels(folder / f"relu{Path(name).suffix}", "--against", python_of("old"))
    assert (report["status"], report["loaded"]) == (0, True)


def test_a_runtime_at_hand_gives_the_findings_of_its_registry(folder):
    for name in "two_faults.onnx", "custom.onnx", "everything.tflite", "future_op.tflite":
        asked = kernels(folder / name, "--against", python_of("old"))
        assert asked == check(folder, "old", folder / name)


@pytest.mark.parametrize("name", ONLY_LOADING_TELLS)
def test_a_load_is_cached_only_for_the_very_file(folder, name, tmp_path):
    path = shutil.copy(folder / f"relu{Path(name).suffix}", tmp_path / name)
    words, cache = (path, "--against", python_of("old")), tmp_path / "cache"
    environment = dict(os.environ, GRAPHTOP_CACHE_DIR=str(cache))
    first = kernels(*words, env=environment)
    (entry,) = cache.glob("registries/*")
    inode = entry.stat().st_ino
    assert (kernels(*words, env=environment), entry.stat().st_ino) == (first, inode)
    shutil.copy(folder / name, path)
    assert ids(kernels(*words, env=environment)) == ["load-fails"]


def test_registries_of_two_releases_can_be_compared(folder):
    words = "--diff", folder / "old.tflite.json", folder / "new.tflite.json"
    old, _ = json.loads(graphtop("registry", "--json", *words).stdout)["registries"]
    (dense,) = [lack for lack in old["lacks"] if lack["op"] == "FULLY_CONNECTED"]
    assert dense["kernels"][:2] == ["CPU version=11", "CPU version=12"]


def test_external_data_must_be_there_and_whole(folder, tmp_path):
    words = shutil.copy(folder / "external.onnx", tmp_path), "--registry", folder / "old.onnx.json"
    for complaint in "external data is missing", "external data is truncated":
        done = graphtop("kernels", *words)
        assert (done.returncode, complaint in done.stderr) == (3, True), done.stderr
        assert "weights.bin" in done.stderr
        (tmp_path / "weights.bin").write_bytes(b"\0" * 7)


def test_a_runtime_that_is_absent_or_broken_is_named(folder, tmp_path):
    (tmp_path / "onnxruntime").mkdir()
    (tmp_path / "onnxruntime/__init__.py").write_text("raise ImportError('no AVX')")
    for words, status, complaint in (
        (["--against", "/usr/bin/python3"], 3, "has no ONNX Runtime"),
        (["--against", "/usr/bin/env"], 3, "is no Python"),
        (["--against", python_of("old"), f"--env=PYTHONPATH={tmp_path}"], 3, "no AVX"),
        (["--against", python_of("old"), "--framework=litert"], 2, "a model for ONNX Runtime"),
        (["--framework=caffe"], 2, "--framework takes"),
    ):
        done = graphtop("kernels", folder / "relu.onnx", *words)
        assert (done.returncode, complaint in done.stderr) == (status, True), done.stderr
    done = graphtop(
        "kernels", folder / "relu.tflite", "--against", python_of("new"), "--plugin=libabsent.so"
    )
    assert (done.returncode, "libabsent.so: cannot open" in done.stderr) == (3, True), done.stderr
