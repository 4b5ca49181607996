"""`graphtop registry`, on a stand-in that serves a few ops as TensorFlow 1.15 serialised them."""

import json
import shutil
from pathlib import Path

import pytest
from support.harness import graphtop
from support.models import GOLDEN, MODELS, compile_c, save_registry, settings

LISTS = {"OPS": MODELS / "ops-1.15.bin", "KERNELS": MODELS / "kernels-1.15.bin"}


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    return compile_c("stand_in.c", folder / "libtensorflow.so.1", "-shared")


def test_a_dump_is_the_golden_file(runtime, tmp_path):
    assert save_registry(tmp_path / "saved", runtime, LISTS).read_text() == GOLDEN.read_text()
    assert graphtop("registry", "--against", runtime, *settings(LISTS)).stdout == GOLDEN.read_text()


@pytest.mark.arm
@pytest.mark.parametrize(
    "triplet, cpu", [("arm-linux-gnueabihf", "cortex-a7"), ("aarch64-linux-gnu", "cortex-a53")]
)
def test_a_root_file_system_gives_the_same_under_qemu(triplet, cpu, tmp_path):
    root = tmp_path / "root"
    (root / "lib").mkdir(parents=True)
    for pattern in "ld-linux*", "libc.so.6", "libdl.so.2":
        for library in Path("/usr", triplet, "lib").glob(pattern):
            shutil.copy(library, root / "lib")
    compile_c("stand_in.c", root / "server", "-rdynamic", compiler=f"{triplet}-gcc")
    inside = {name: f"/{Path(shutil.copy(path, root)).name}" for name, path in LISTS.items()}
    saved = save_registry(tmp_path / "saved", "/server", inside, "--root", root, "--cpu", cpu)
    assert saved.read_text() == GOLDEN.read_text()


@pytest.mark.parametrize(
    "variables, words, complaint",
    [
        ({"FAULT": "crash-at-start"}, [], "crashed while starting (died of SIGABRT)"),
        ({"FAULT": "crash-in-session"}, [], "last words: Check failed"),
        ({"FAULT": "crash-in-plugin"}, ["--plugin=a.so"], "crashed while loading a.so"),
        ({"FAULT": "hang-at-start"}, ["--timeout=1"], "hung while starting"),
        ({"FAULT": "hang-in-session"}, ["--timeout=2"], "hung while opening a session"),
        ({"FAULT": "hang-in-plugin"}, ["--timeout=2", "--plugin=a.so"], "hung while loading a.so"),
        ({}, ["--plugin=a.so"], "this stand-in loads no plugins"),
        ({"KERNELS": "/absent"}, [], "no TF_GetAllRegisteredKernels"),
        ({"OPS": "/dev/null"}, [], "lists no ops"),
        ({"OPS": GOLDEN}, [], "damaged"),
    ],
)
def test_a_runtime_that_fails_gives_status_3_and_no_file(
    runtime, variables, words, complaint, tmp_path
):
    words = "--against", runtime, *settings(LISTS | variables), *words
    done = graphtop("registry", *words, "-o", tmp_path / "saved")
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (3, "", [])
    assert str(runtime) in done.stderr and complaint in done.stderr


def test_a_difference_names_ops_kernels_and_attributes(tmp_path):
    document = json.loads(GOLDEN.read_text())
    ops = {op["name"]: op for op in document["ops"]}
    document["ops"].remove(ops["AddN"])
    ops["_FusedConv2D"]["kernels"].pop()
    ops["Conv2D"]["attrs"].pop()
    ops["BiasAdd"]["attrs"][1]["allowed"] = "NHWC"
    # The same kernels, grouped in another way, are no difference.
    types = [kernel["constraints"]["T"] for kernel in ops["Relu"]["kernels"]]
    ops["Relu"]["kernels"] = [{"device": "CPU", "constraints": {"T": "|".join(types)}}]
    reduced = tmp_path / "reduced"
    reduced.write_text(json.dumps(document))

    done = graphtop("registry", "--diff", "--json", reduced, GOLDEN)
    report = json.loads(done.stdout)
    assert (done.returncode, report["findings"][0]["id"]) == (1, "registry-lacks")
    assert [[tuple(lack.values()) for lack in side["lacks"]] for side in report["registries"]] == [
        [
            ("AddN", True, [], []),
            ("BiasAdd", False, [], ["data_format=NCHW"]),
            ("Conv2D", False, [], ["dilations"]),
            ("_FusedConv2D", False, ["CPU T=float"], []),
        ],
        [],
    ]
    assert "kernels: CPU T=float" in graphtop("registry", "--diff", reduced, GOLDEN).stdout
    assert graphtop("registry", "--diff", GOLDEN, GOLDEN).returncode == 0


def test_a_registry_that_was_saved_on_windows_is_the_same(tmp_path):
    saved = tmp_path / "saved"
    saved.write_text(GOLDEN.read_text().replace("\n", "\r\n"), "utf-8-sig")
    assert graphtop("registry", "--diff", saved, GOLDEN).returncode == 0


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ('"version":1', '"version":2', "format version 2"),
        ("graphtop-registry", "other", "not written by `graphtop registry`"),
        ('["CPU:0"]', "[]", "no devices"),
        ('"onednn":false', '"onednn":0', "header is damaged"),
        ('"priority":2', '"priority":"high"', "op number 8 is damaged"),
        ("\n]}\n", "", "at line 16"),
    ],
)
def test_a_damaged_registry_is_refused(old, new, complaint, tmp_path):
    damaged = tmp_path / "damaged"
    damaged.write_text(GOLDEN.read_text().replace(old, new))
    done = graphtop("registry", "--diff", damaged, GOLDEN)
    assert done.returncode == 3
    assert str(damaged) in done.stderr and complaint in done.stderr


@pytest.mark.parametrize(
    "words", ["python3", "--diff a", "--diff a b -o c", "--env A", "--timeout 0", "--timeout x"]
)
def test_bad_usage_gives_status_2(words):
    assert graphtop("registry", *words.split()).returncode == 2


def test_xlas_kernels_are_compared_only_if_both_list_some(tmp_path):
    """Version 0.1 saved registries before XLA had registered any."""
    for name, count in ("one", 1), ("two", 2):
        document = json.loads(GOLDEN.read_text())
        for op in document["ops"][:count]:
            op["kernels"].append({"device": "XLA_CPU_JIT"})
        (tmp_path / name).write_text(json.dumps(document))
    assert graphtop("registry", "--diff", GOLDEN, tmp_path / "two").returncode == 0
    assert graphtop("registry", "--diff", tmp_path / "one", tmp_path / "two").returncode == 1
