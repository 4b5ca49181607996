"""What is going on in each JAX scenario. Model-labelled, from how each one is built."""

from support.cases import HEALTHY, MISMATCH, MISSING, Truth, hung

FIX = {"is_fixable": True}


def lacks(op, *processes):
    return {"op": op, "missing": [f"process {index}" for index in processes]}


TRUTHS = {
    "processes_train": Truth("healthy busy"),
    "one_process_has_fewer_batches": hung(
        MISSING,
        "rank1",
        ("rank0", "train", lacks("all_reduce", 1)),
        "the same number of batches",
        **FIX,
    ),
    "one_process_ends_early": hung(
        MISMATCH, "rank2", ("rank0", "train", lacks("all_reduce", 2)), "is in shutdown", **FIX
    ),
    "barrier_on_the_first_process": hung(
        MISSING,
        "rank0",
        ("rank0", "sync_global_devices", lacks("all_gather", 1, 2)),
        "process_index() == 0",
        **FIX,
    ),
    "process_is_never_started": hung(
        "peer-not-started",
        "process_1",
        ("rank0", "join", lacks("initialize", 1)),
        "num_processes",
        needs_patience=True,
        **FIX,
    ),
    "one_process_evaluates": Truth("busy", says=["for process 0", "computes in crunch"]),
    "child_is_forked": hung(
        "fork-after-start", "child", ("child", "transform", {}), "spawn", **FIX
    ),
    "pipeline_feeds_jax": hung(
        "input-starved",
        "trainer",
        ("trainer", "pipeline_feeds_jax", {"kind": "iterator"}),
        "read_examples",
    ),
    "notebook_cell_waits": hung(
        "kernel-blocked", "kernel", ("kernel", "fetch_example", {}), "fetch_example, cell [2]:2"
    ),
    "loop_never_ends": Truth("busy", "loop-not-ending", says=["count its iterations"], **FIX),
    "callback_waits": hung(
        "kernel-blocked",
        "trainer",
        ("trainer", "callback_waits", {}),
        "host callback",
        "fetch_example",
        **FIX,
    ),
    "products_end": HEALTHY,
    "compiles_for_long": Truth("busy", says=["is compiling"]),
    "nothing_runs": Truth("idle"),
}

ON_THE_DEVICE = {"needs_patience": True}
GPU_TRUTHS = {
    **{
        case: TRUTHS[case]
        for case in ("processes_train", "callback_waits", "products_end", "nothing_runs")
    },
    "kernel_never_ends": hung(
        "wait-overdue",
        "",
        ("trainer", "kernel_never_ends", {"kind": "spin"}),
        "waits for the GPU",
        **ON_THE_DEVICE,
    ),
    "loop_never_ends": hung(
        "kernel-blocked",
        "trainer",
        ("trainer", "loop_never_ends", {}),
        "waits for while_loop",
        "The device has not finished",
        **ON_THE_DEVICE,
    ),
    "one_process_has_fewer_batches": hung(
        "wait-overdue",
        "",
        ("rank0", "train", {"kind": "spin"}),
        "process 1 is in sleep()",
        **ON_THE_DEVICE,
    ),
}
