"""What `graphtop kernels` says, against what real TensorFlow then does."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from support.harness import graphtop, ids, started
from support.models import (
    MODELS,
    ONEDNN,
    PLAIN,
    compile_c,
    kernels,
    made_once,
    run_script,
    save_registry,
    settings,
)

WHEEL = pytest.param("wheel", marks=pytest.mark.wheel)
WHEEL_ONEDNN = pytest.param("onednn", marks=pytest.mark.wheel)
TF1 = pytest.param("tf1", marks=pytest.mark.tf1)
CAUSES = {
    "no_kernel": "kernel-missing",
    "no_kernel_unfetched": "kernel-missing",
    "no_kernel_in_branch": "kernel-missing",
    "generic_int32": "kernel-missing",
    "label": "kernel-missing",
    "on_second_cpu": "device-absent",
    "on_gpu": "device-absent",
    "on_gpu_in_function": "device-absent",
    "on_gpu_inlined": "device-absent",
    "new_attribute": "attr-unknown",
    "new_padding": "attr-value-not-allowed",
    "no_default": "attr-missing",
    "unknown_op": "op-not-registered",
    "removed_op": "op-removed",
}


@pytest.fixture
def corpus(setup, python, tmp_path_factory):
    """The models of small.py, their truth.json, and the registry of the runtime that ran them."""

    def make(folder):
        variables = ONEDNN if setup == "onednn" else PLAIN
        run_script(python, "small.py", variables, folder)
        save_registry(folder / "registry", python, variables)

    return made_once(tmp_path_factory, f"models-{setup}", make)


def internal(ops):
    return Counter(op for op in ops if op.startswith("_") and op not in ("_Arg", "_Retval"))


def predicted(report):
    """The ops that the optimiser creates, less those that a later pass replaces."""
    return [
        node["op"] for node in report["nodes"] if "introduced_from" in node and "remark" not in node
    ]


@pytest.mark.parametrize("setup", [WHEEL, WHEEL_ONEDNN, TF1])
def test_verdicts_and_rewrites_are_those_of_a_real_run(corpus):
    said, seen = {}, {}
    for name, truth in json.loads((corpus / "truth.json").read_text()).items():
        report = kernels(corpus / f"{name}.pb", "--registry", corpus / "registry")
        said[name] = report["runs"], ids(report), report["runs"] and internal(predicted(report))
        runs, causes = "error" not in truth, [CAUSES[name]] if name in CAUSES else []
        if name.startswith("grouped") and not runs:
            causes = ["kernel-refuses"]
        seen[name] = runs, causes, runs and internal(truth["executed"])
    assert said == seen
    assert seen["conv_bias_relu"][2]


@pytest.mark.parametrize("setup", [WHEEL, TF1])
def test_every_form_of_a_model_gives_the_same_nodes(corpus):
    def nodes(name, *words):
        report = kernels(corpus / name, "--registry", corpus / "registry", *words)
        assert report["runs"]
        return [node for node in report["nodes"] if node["op"] != "NoOp"]

    binary = nodes("conv_bias_relu.pb")
    assert "_FusedConv2D" in [node["op"] for node in binary]
    for name in "form.pbtxt", "form.meta", "form.meta.txt":
        assert nodes(name) == binary
    for name in "saved", "saved/saved_model.pb", "saved_text":
        assert nodes(name, "--signature", "good") == binary
        for words in [], ["--signature", "bad"]:
            report = kernels(corpus / name, "--registry", corpus / "registry", *words)
            assert ids(report) == ["kernel-missing"]


def python_of_advice(advice):
    """The advice for Python, C and Go, each as a line of Python that sets `config`."""
    ways = dict(line.split(": ", 1) for line in advice.splitlines() if ": " in line)
    text, length = re.search(r'"(.*)", (\d+)', ways["C"]).groups()
    (numbers,) = re.search(r"\[\]byte\{(.*?)\}", ways["Go"]).groups()
    parse = "config = tf.compat.v1.ConfigProto.FromString"
    return [ways["Python"], f"{parse}(b'{text}'[:{length}])", f"{parse}(bytes([{numbers}]))"]


@pytest.mark.parametrize(
    "setup, kernel, model, op",
    [
        pytest.param("tf1", "FusedConv2DOp", "conv_bias_relu", "_FusedConv2D", marks=TF1.marks),
        pytest.param(
            "wheel", "FusedConv2DOp", "conv_in_function", "_FusedConv2D", marks=WHEEL.marks
        ),
        pytest.param(
            "tf1", "UnaryOpsComposition", "unary_chain", "_UnaryOpsComposition", marks=TF1.marks
        ),
    ],
)
def test_the_advised_fix_makes_a_reduced_build_run(corpus, kernel, model, op, python, tmp_path):
    library = compile_c("reduce.c", tmp_path / "reduce.so", "-shared")
    reduced = dict(PLAIN, LD_PRELOAD=str(library), LEAVE_OUT=kernel)
    registry, path = save_registry(tmp_path / "reduced", python, reduced), corpus / f"{model}.pb"
    (finding,) = kernels(path, "--registry", registry)["findings"]
    assert (finding["id"], finding["op"]) == ("kernel-missing-after-rewrite", op)
    assert kernel in finding["advice"]
    assert kernels(corpus / "conv_relu.pb", "--registry", registry)["status"] == 0

    lines = "\n".join(["pass", *python_of_advice(finding["advice"])])
    before, *after = run_script(python, "session.py", reduced, path, input=lines).splitlines()
    assert f"No registered '{op}' OpKernel" in before
    assert after == ["ran"] * 3

    difference = json.loads(
        graphtop("registry", "--json", "--diff", registry, corpus / "registry").stdout
    )
    lacks = [[lack["op"] for lack in side["lacks"]] for side in difference["registries"]]
    assert lacks == [[op], []]


@pytest.fixture
def plugin(python, tmp_path):
    (package,) = Path(python).parents[1].glob("lib/python3*/site-packages/tensorflow")
    flags = "-shared", f"-L{package}", "-l:libtensorflow_framework.so.2"
    return compile_c("plugin.c", tmp_path / "plugin.so", *flags)


@pytest.mark.wheel
def test_matching_agrees_with_tensorflow_on_every_op_and_type(python, plugin, tmp_path):
    run_script(python, "every_op.py", ONEDNN, tmp_path, plugin)
    registry = save_registry(tmp_path / "registry", python, ONEDNN, "--plugin", plugin)
    ops = {op["name"] for op in json.loads(registry.read_text())["ops"]}
    assert "Contested" in ops
    for device, classes in json.loads((tmp_path / "classes.json").read_text()).items():
        report = kernels(tmp_path / "every_op.pb", "--registry", registry, "--device", device)
        nodes = [node for node in report["nodes"] if "introduced_from" not in node]
        assert (len(nodes), {node["op"] for node in nodes}) == (len(classes), ops)
        # The C API does not name classes, but one registration can have only one.
        classes_of = defaultdict(set)
        for node, name in zip(nodes, classes):
            assert bool(node["chosen"]) == bool(name), (device, node["name"], node["op"], name)
            classes_of[node["op"], node["chosen"]].add(name)
        assert [key for key, names in classes_of.items() if len(names) > 1] == []
        if device == "CPU":
            assert classes_of["Contested", "CPU T=int32, priority 2"] == {"Preferred"}


@pytest.mark.wheel
def test_a_plugin_is_loaded_for_the_check(python, plugin, tmp_path):
    model = tmp_path / "model.pbtxt"
    model.write_text('node { name: "a" op: "Contested" attr { key: "T" value { type: 1 } } }')
    words = model, "--against", python, *settings(PLAIN)
    assert ids(kernels(*words, "--no-import")) == ["op-not-registered"]
    assert kernels(*words, "--plugin", plugin)["status"] == 0


@pytest.mark.wheel
@pytest.mark.keras
def test_keras_networks_raise_no_alarm_and_fuse_as_predicted(python, tmp_path):
    names = "ResNet50", "MobileNetV2"
    for variables in PLAIN, ONEDNN:
        run_script(python, "networks.py", variables, tmp_path, *names)
        registry = save_registry(tmp_path / "registry", python, variables)
        for name in names:
            report = kernels(tmp_path / name, "--registry", registry)
            executed = internal(json.loads((tmp_path / f"{name}.json").read_text()))
            assert (report["status"], report["findings"], report["gaps"]) == (0, [], [])
            assert executed
            assert internal(predicted(report)) == executed


@pytest.mark.wheel
def test_a_live_process_shows_the_classes_that_its_nodes_got(python, tmp_path):
    with started(python, MODELS / "waiting.py") as process:
        report = kernels(process.pid)
        graphtop("snapshot", "--details", "-o", tmp_path / "saved", process.pid, check=True)
    classes = json.loads(process.greeting)
    for each in report, kernels(tmp_path / "saved"):
        nodes = {node["name"]: node for node in each["nodes"]}
        assert each["status"] == 0
        for name, kind in ("integers", "int32"), ("doubles", "double"):
            assert nodes[name]["chosen"] == f"CPU T={kind} {classes[name]}"
            assert nodes[name]["class"] == "tensorflow::UnaryOp"
            assert len(nodes[name]["kernels"]) > 5


@pytest.mark.parametrize(
    "variables",
    [
        pytest.param(PLAIN, marks=WHEEL.marks),
        pytest.param(ONEDNN, marks=WHEEL.marks),
        pytest.param(PLAIN, marks=TF1.marks),
    ],
    ids=["wheel", "onednn", "tf1"],
)
def test_refusals_agree_with_a_real_run_over_types_and_attributes(python, variables, tmp_path):
    run_script(python, "attributes.py", variables, tmp_path)
    truth = json.loads((tmp_path / "truth.json").read_text())
    report = kernels(tmp_path / "attributes.pb", "--against", python, *settings(variables))
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    refused = {name for finding in errors for name in finding["nodes"]}
    doubted = {node["name"] for node in report["nodes"] if "may refuse" in node.get("remark", "")}
    decided = {name: case for name, case in truth.items() if name not in doubted}
    assert [
        case for name, case in decided.items() if (name in refused) != bool(case["error"])
    ] == []
    assert len(decided) > 0.9 * len(truth) > 800
    assert "kernel-refuses" in ids(report)


@pytest.mark.wheel
def test_modules_and_callbacks_agree_with_a_real_run(python, tmp_path):
    run_script(python, "modules.py", PLAIN, tmp_path)
    registry = save_registry(tmp_path / "registry", python, PLAIN, "--no-import")
    said = {
        path.stem: kernels(path, "--registry", registry)["status"] for path in tmp_path.glob("*.pb")
    }
    runs = json.loads((tmp_path / "runs.json").read_text())
    assert (said.pop("custom_call"), runs.pop("custom_call")) == (4, False)
    assert said == {name: int(not ran) for name, ran in runs.items()}
    assert sorted(name for name in runs if runs[name]) == ["both", "cpu", "unchecked"]

    # A registry from before these versions were recorded cannot tell.
    document = json.loads(registry.read_text())
    del document["xla_call_module"]
    registry.write_text(json.dumps(document))
    assert [
        kernels(tmp_path / f"{name}.pb", "--registry", registry)["status"]
        for name in ("cpu", "new", "cuda")
    ] == [4, 4, 1]
