"""What is really going on in each scenario. Model-labelled, from how each one is built."""

from dataclasses import dataclass, field
from typing import Optional


@dataclass
class Stuck:
    role: str
    function: str  # on the Python stack of the stalled call
    chain: list = field(default_factory=list)  # (role, node pattern, part of waits_for), in order


@dataclass
class Truth:
    verdicts: str
    finding: Optional[str] = None
    stuck: list = field(default_factory=list)
    suspects: set = field(default_factory=set)  # roles, or tasks that have no process
    says: str = ""
    needs_tf2: bool = False
    needs_patience: bool = False  # It might still end, so it is unknown at first.


def queue(name, **level):
    return {"kind": "queue", "name": name, **level}


def hung(finding, function, *chain, **more):
    links = [("trainer", node, waits_for) for node, waits_for in chain]
    return Truth("hung", finding, [Stuck("trainer", function, links)], **more)


def token_chain(role, dequeue="sync_token_q_Dequeue"):
    return [
        (role, dequeue + r"_S\d+", {"kind": "peer", "name": "/job:ps/replica:0/task:0"}),
        ("ps", dequeue, queue("sync_token_q", holds=0)),
    ]


def half_full(name):
    level = {"kind": "accumulator", "name": name, "holds": 1, "needs": 2}
    return ("ps", ".*AccumulatorTakeGradient", level)


def collective(role, node, name):
    return (role, node, {"kind": "collective", "needs": 2, **name})


def lock(node, name):
    return ("trainer", node, {"kind": "mutex", "name": name})


WORKER_1 = "/job:worker/replica:0/task:1"

TRUTHS = {
    "sync_worker_out_of_data": Truth(
        "hung",
        "replica-missing",
        [
            Stuck(
                "worker0",
                "train_loop",
                [*token_chain("worker0"), half_full("weights:0/grad_accum")],
            ),
        ],
        {"worker1"},
        says="server.join()",
    ),
    "sync_servers_renamed": Truth(
        "hung", "replica-missing", [Stuck("worker0", "train_loop")], {"worker1"}, says="store 0"
    ),
    "sync_hook_missing": Truth(
        "hung",
        "gradients-not-taken",
        [Stuck(role, "train_loop", token_chain(role)) for role in ("worker0", "worker1")],
    ),
    "sync_gan_two_optimizers": Truth(
        "hung",
        "replicas-out-of-step",
        [
            Stuck("worker0", "critic_step", token_chain("worker0")),
            Stuck("worker1", "generator_step", token_chain("worker1", "sync_token_q_1_Dequeue")),
        ],
        {"worker0", "worker1"},
        says="closes the cycle",
    ),
    "sync_needs_more_replicas": Truth(
        "hung",
        "replicas-too-few",
        [
            Stuck("worker1", "train_step", token_chain("worker1")),
        ],
        says="holds 2 of 3",
    ),
    "many_receives": Truth(
        "hung",
        "resource-not-fed",
        [
            Stuck(
                "worker0",
                "train_step",
                [
                    ("worker0", r"next_token_S\d+", {"kind": "peer"}),
                    ("ps", "next_token", queue("tokens")),
                ],
            ),
        ],
        {WORKER_1},
        needs_patience=True,
    ),
    "peer_never_started": Truth(
        "hung",
        "peer-not-started",
        [
            Stuck("worker0", "initialize", [("worker0", "", {"kind": "peer", "name": WORKER_1})]),
        ],
        {WORKER_1},
        needs_patience=True,
    ),
    "collective_peer_never_started": Truth(
        "hung",
        "peer-not-started",
        [
            Stuck("worker0", "set_up"),
        ],
        {WORKER_1},
        needs_tf2=True,
        needs_patience=True,
    ),
    "ps_frozen": Truth("hung", "peer-stopped", [Stuck("worker0", "train_loop")], {"ps"}),
    "remote_client_starved": Truth(
        "hung",
        "resource-not-fed",
        [
            Stuck("client", "fetch", [("server", "next_result", queue("results", holds=0))]),
        ],
    ),
    "collective_missing_member": Truth(
        "hung",
        "collective-member-missing",
        [
            Stuck("worker0", "train_loop", [collective("worker0", "CollectiveReduceV2", {})]),
        ],
        {"worker1"},
        needs_tf2=True,
    ),
    "collective_key_mismatch": Truth(
        "hung",
        "collective-mismatch",
        [
            Stuck(
                f"worker{index}",
                "reduce_step",
                [
                    collective(
                        f"worker{index}",
                        "gradients/CollectiveReduce",
                        {"name": f"group 1, instance {200 + index}"},
                    )
                ],
            )
            for index in (0, 1)
        ],
        {"worker0", "worker1"},
    ),
    "collective_barrier_or_set_up": hung(
        "collective-mismatch",
        "meet",
        ("CollectiveReduceV2", {"name": "group 8, instance 9", "needs": 2}),
        ("CollectiveInitializeCommunicator", {"kind": "collective", "needs": 2}),
        suspects={"trainer"},
        needs_tf2=True,
    ),
    "fork_after_init": Truth("hung", "fork-after-start", [Stuck("child", "evaluate")], {"child"}),
    "fork_after_function": Truth(
        "hung", "fork-after-start", [Stuck("child", "evaluate")], {"child"}, needs_tf2=True
    ),
    "mutex_lock_order": Truth(
        "hung",
        "lock-cycle",
        [
            Stuck(
                "trainer",
                "update_step",
                [
                    lock("update/outer/inner/MutexLock", "stats_lock"),
                    lock("snapshot/outer/inner/MutexLock", "weights_lock"),
                ],
            ),
            Stuck("trainer", "snapshot_step"),
        ],
        {"trainer"},
        says="closes the cycle",
    ),
    "function_lock_order": Truth(
        "hung",
        "lock-cycle",
        [
            Stuck("trainer", "trainer", [lock(".*", "second"), lock(".*", "first")]),
        ],
        {"trainer"},
        needs_tf2=True,
    ),
    "py_func_reentrant": Truth(
        "hung",
        "thread-pool-exhausted",
        [
            Stuck(
                "trainer",
                "train_step",
                [
                    ("trainer", "augment", {"kind": "step"}),
                    ("trainer", "", {"kind": "thread_pool", "capacity": 1}),
                ],
            ),
            Stuck("trainer", "augment"),
        ],
        {"trainer"},
    ),
    "py_func_gil_held": hung(
        "gil-held",
        "train_step",
        ("decode", {"kind": "gil", "name": "thread metrics"}),
        says="upload_metrics",
        suspects={"trainer"},
    ),
    "py_func_polls": hung(
        "kernel-blocked",
        "restore",
        ("await_checkpoint", {"kind": "python", "name": "await_checkpoint"}),
        suspects={"trainer"},
        needs_patience=True,
    ),
    "queue_runner_not_started": hung(
        "resource-not-fed",
        "train_step",
        ("input_batch", queue("input_batch/fifo_queue", holds=0, needs=8, capacity=32)),
    ),
    "function_queue_starved": hung(
        "resource-not-fed",
        "train_loop",
        ("StatefulPartitionedCall/next_episode", {"kind": "queue", "holds": 0, "capacity": 8}),
        needs_tf2=True,
    ),
    "eager_dequeue_starved": hung(
        "resource-not-fed",
        "take",
        ("QueueDequeueV2", {"kind": "queue", "holds": 0}),
        says="queue #",
        needs_tf2=True,
    ),
    "eager_call_amid_signals": hung(
        "resource-not-fed", "take", ("QueueDequeueV2", {"kind": "queue"}), needs_tf2=True
    ),
    "stuck_beside_event_poller": hung(
        "collective-member-missing",
        "train_step",
        ("reduce", {"kind": "collective", "needs": 2}),
        needs_tf2=True,
    ),
    "shuffle_queue_with_heartbeat": hung(
        "resource-not-fed",
        "train_step",
        ("next_example", queue("shuffled", holds=7)),
        says="Node fill could feed it",
        needs_patience=True,
    ),
    "finished_kernels_nearby": hung(
        "resource-not-fed", "train_step", ("starved", queue("scarce", holds=0))
    ),
    "staging_area_empty": hung(
        "resource-not-fed",
        "train_loop",
        ("unstage_batch", {"kind": "staging_area", "name": "staged_batches", "holds": 0}),
    ),
    "barrier_incomplete": hung(
        "resource-not-fed", "collect", ("take_pair", {"kind": "barrier", "holds": 0})
    ),
    "reader_without_files": hung(
        "resource-not-fed",
        "train_step",
        ("lines", queue("lines/fifo_queue")),
        ("read_line", queue("files", holds=0)),
    ),
    "exit_waits_for_runner": hung(
        "resource-not-drained",
        "_shutdown",
        ("", {"kind": "thread"}),
        ("examples/fifo_queue_enqueue", queue("examples/fifo_queue", holds=4)),
    ),
    "queue_full": hung(
        "resource-not-drained", "preload", ("put", queue("examples", holds=3, capacity=3))
    ),
    "generator_starved": hung(
        "input-starved",
        "train_loop",
        ("next_batch", {"kind": "iterator"}),
        ("PyFunc", {"kind": "python", "name": "read_records"}),
        suspects={"trainer"},
    ),
    "eager_pipeline_starved": hung(
        "input-starved",
        "train_loop",
        ("IteratorGetNext.*", {"kind": "iterator"}),
        ("PyFunc", {"kind": "python", "name": "fetch_label"}),
        suspects={"trainer"},
        needs_tf2=True,
    ),
    "interleave_file_blocked": hung(
        "input-starved",
        "train_loop",
        ("next_lines", {"kind": "iterator"}),
        says="open",
        suspects={"trainer"},
        needs_patience=True,
    ),
    "keras_loader_stuck": hung(
        "input-starved",
        "fit",
        (".*IteratorGetNext.*", {"kind": "iterator"}),
        ("PyFunc", {"kind": "pipe"}),
        suspects={"loader"},
        needs_tf2=True,
    ),
    "while_loop_endless": Truth(
        "busy",
        "loop-not-ending",
        [
            Stuck(
                "trainer",
                "solve_step",
                [("trainer", "solver/.*", {"kind": "loop", "name": "solver"})],
            ),
        ],
        says="solver/not_converged",
    ),
    "loop_stops_ending": Truth("busy", "loop-not-ending", [Stuck("trainer", "train_step")]),
    "function_loop_endless": Truth(
        "busy",
        "loop-not-ending",
        [
            Stuck("trainer", "solve_step", [("trainer", "while.*", {"kind": "loop"})]),
        ],
        needs_tf2=True,
    ),
    "compiled_loop_endless": Truth(
        "busy", stuck=[Stuck("trainer", "solve_step", [("trainer", ".+", {})])], needs_tf2=True
    ),
    "healthy_busy_trainer": Truth("healthy"),
    # Its steps compute for seconds, and one may or may not finish during the watch.
    "healthy_slow_op": Truth("healthy busy"),
    "healthy_everything_local": Truth("healthy"),
    "healthy_sync_training": Truth("healthy"),
    "healthy_fork_before_start": Truth("healthy"),
    "healthy_done_queue": Truth("healthy"),
    "healthy_collectives": Truth("healthy", needs_tf2=True),
    "healthy_keras": Truth("healthy", needs_tf2=True),
    "healthy_eager_after_pipelines": Truth("healthy", needs_tf2=True),
    "slow_loader_processes": Truth(
        "busy", stuck=[Stuck("trainer", "fit")], says="decode", needs_tf2=True
    ),
    "slow_mirrored_generator": Truth("unknown", stuck=[Stuck("trainer", "fit")], needs_tf2=True),
    "slow_local_server": Truth("unknown", stuck=[Stuck("trainer", "trainer")], says="127.0.0.1:"),
    "slow_chief_polls": Truth(
        "unknown", stuck=[Stuck("worker0", "train_loop")], says="poll", needs_tf2=True
    ),
    "slow_subgroups": Truth("unknown", stuck=[Stuck("worker0", "train_loop")], needs_tf2=True),
    "subgroup_member_missing": Truth(
        "hung",
        "collective-member-missing",
        [Stuck("worker0", "train_loop", [collective("worker0", "CollectiveReduceV2", {})])],
        {"worker1"},
        needs_tf2=True,
    ),
    "idle_with_queue_runner": Truth("idle"),
    "slow_feeder": Truth("unknown", stuck=[Stuck("trainer", "train_step")], says="thread feeder"),
}
