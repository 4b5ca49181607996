"""What is going on in each PyTorch scenario. Model-labelled, from how each one is built."""

from support.cases import HEALTHY, MISMATCH, MISSING, Truth, case_scenario, hung


def lacks(op, *ranks, **more):
    return {"op": op, "missing": [f"rank {rank}" for rank in ranks], **more}


def batch(number, worker):
    return {"kind": "loader", "batch": number, "worker": worker}


TRUTHS = {
    "torch_collectives": {
        "uneven_batches": hung(
            MISMATCH,
            "rank0",
            ("rank1", "fit_batch", lacks("all_reduce", 0, shape="f32[302]")),
            "finish_epoch",
            "model.join()",
        ),
        "uneven_batches_joined": HEALTHY,
        "unused_parameter": hung(
            "gradient-missing",
            "rank2",
            ("rank0", "fit_batch", lacks("all_reduce", 2)),
            "second.weight, f32[3, 12]",
            "find_unused_parameters",
        ),
        "unused_parameter_found": HEALTHY,
        "one_rank_differs": hung(
            MISMATCH,
            "rank3",
            ("rank3", "share_settings", lacks("broadcast", 0, 1, 2, sequence=1)),
            "i64[7]",
            "the odd one out",
        ),
        "metric_on_one_rank": hung(
            MISSING, "rank1", ("rank1", "log_mean", lacks("all_reduce", 0, 2))
        ),
        "one_pair_hangs": hung(MISSING, "rank3", ("rank1", "log_mean", lacks("all_reduce", 3))),
        "both_pairs_are_slow": Truth("busy", says=["computes in crunch"]),
        "group_made_by_some": hung(
            MISMATCH, "rank1", ("rank0", "make_group", lacks("new_group", 1))
        ),
        "error_in_finally": hung(
            "error-not-raised",
            "rank1",
            ("rank0", "fit_batch", lacks("all_reduce", 1)),
            "ValueError: invalid literal",
            "token=***",
            "raised in parse_label",
        ),
        "all_work_inside_except": hung(
            MISSING, "rank2", ("rank0", "log_mean", lacks("all_reduce", 2))
        ),
        "first_rank_evaluates": Truth("busy", says=["rank 1 waits in barrier", "evaluate"]),
        "backward_hook_blocks": hung(
            "queue-not-fed", "rank1", ("rank0", "fit_batch", lacks("all_reduce", 1)), "await_upload"
        ),
        "rank_is_suspended": hung(
            "peer-stopped", "rank0", ("rank1", "fit_batch", lacks("all_reduce", 0))
        ),
        "rank_polls_for_a_file": hung(
            "wait-overdue",
            "rank1",
            ("rank0", "finish_epoch", lacks("barrier", 1)),
            "await_flag_file",
            needs_patience=True,
        ),
        "group_destroyed_with_work_pending": hung(
            MISSING,
            "rank2",
            ("rank2", "clean_up", lacks("broadcast", 0, 1)),
            "destroy_process_group",
        ),
        "rank_never_started": hung(
            "peer-not-started",
            "rank_1",
            ("rank2", "join", lacks("init_process_group", 1)),
            "world_size",
            needs_patience=True,
        ),
        "stuck_before_joining": hung(
            "queue-not-fed",
            "rank1",
            ("rank0", "join", lacks("init_process_group", 1)),
            "await_upload",
        ),
        "healthy_under_torchrun": HEALTHY,
        "sharded_block_skipped": hung(
            MISMATCH,
            "rank1",
            ("rank0", "forward", lacks("all_gather", 1, module="blocks.2")),
            "sharded modules",
        ),
        "sharded_training": HEALTHY,
    },
    "torch_transfers": {
        "both_send_first": hung(
            "transfer-unmatched", "rank0 rank1", ("rank0", "hand_over", lacks("send", 1)), "isend()"
        ),
        "last_stage_has_left_its_loop": hung(
            "transfer-unmatched", "rank2", ("rank0", "take_over", lacks("recv", 1, shape="f32[6]"))
        ),
        "tags_differ": hung(
            "transfer-unmatched",
            "",
            ("rank1", "take_over", lacks("recv")),
            "same tag",
            needs_patience=True,
        ),
        "pipeline": HEALTHY,
    },
    "torch_loaders": {
        "worker_of_a_rank_is_stuck": hung(
            "loader-stuck",
            "worker1",
            ("rank1", "fit_batch", lacks("all_reduce", 0)),
            "batch 3 from loader worker 1",
            "read_shard",
        ),
        "spawned_worker_is_stuck": hung(
            "loader-stuck", "worker1", ("trainer", "run_epoch", batch(3, 1)), "read_shard"
        ),
        "worker_of_a_fork_server_awaits_a_reply": hung(
            "loader-stuck", "worker1", ("trainer", "run_epoch", batch(3, 1)), "download_shard"
        ),
        "worker_computes": Truth("busy", says=["loader worker 1", "crunch"]),
        "batches_flow": HEALTHY,
        "loader_is_not_used": Truth("idle"),
        "worker_inherits_a_lock": hung(
            "lock-owner-gone",
            "worker1",
            ("trainer", "run_epoch", batch(3, 1)),
            "look_up_shard",
            "spawn",
        ),
        "fork_after_openmp": hung("fork-after-start", "child", ("child", "rescale", {}), "OpenMP"),
        "fork_before_openmp": Truth("busy healthy"),
    },
    "torch_trainers": {
        "lightning_gathers_on_one_rank": hung(
            MISMATCH,
            "rank0 rank1",
            ("rank0", "on_train_batch_end", lacks("all_gather", 1)),
            "on_train_batch_end, torch_trainers.py",
        ),
        "lightning_gathers_on_all_ranks": HEALTHY,
        "accelerate_saves_on_one_rank": hung(
            MISMATCH,
            "rank0",
            ("rank0", "save_checkpoint", lacks("barrier", 1, 2)),
            "wait_for_everyone(), called from save_checkpoint",
        ),
        "accelerate_saves_on_all_ranks": HEALTHY,
    },
    "torch_devices": {
        "kernel_never_ends": hung(
            "wait-overdue",
            "",
            ("trainer", "read_loss", {"kind": "spin"}),
            "the GPU",
            needs_patience=True,
        ),
        "kernels_end": HEALTHY,
        "kernel_of_one_rank_never_ends": hung(
            "wait-overdue",
            "rank1",
            ("rank0", "fit_batch", lacks("all_reduce", 1)),
            "the GPU",
            needs_patience=True,
        ),
    },
    "torch_nccl": {
        "nccl_rank_is_missing": hung(
            MISSING, "rank1", ("rank0", "read_losses", lacks("all_reduce", 1, sequence=4)), "[33]"
        ),
        "nccl_barrier_on_one_rank": hung(
            MISMATCH, "rank1", ("rank1", "barrier", lacks("barrier", 0, 2))
        ),
        "nccl_waits_on_the_autograd_thread": hung(
            MISSING, "rank1", ("rank0", "backward", {"kind": "thread"}), "read_losses"
        ),
        "nccl_collectives_end": HEALTHY,
    },
    "torch_gpu": {
        "gpu_kernel_never_ends": hung(
            "wait-overdue",
            "",
            ("trainer", "synchronize", {"kind": "spin"}),
            "the GPU",
            needs_patience=True,
        ),
        "gpu_queue_is_full": hung(
            "wait-overdue",
            "",
            ("trainer", "backward", {"kind": "thread"}),
            "cuLaunchKernel",
            needs_patience=True,
        ),
        "gpu_kernels_end": HEALTHY,
        "gpu_is_unused": Truth("idle"),
        "gpu_ranks_train": HEALTHY,
        "gpu_rank_is_slow": Truth("busy", says=["rank 1", "computes in crunch"]),
        "gpu_rank_is_missing": hung(
            MISSING, "rank1", ("rank0", "train_step", lacks("all_reduce", 1)), ">  item"
        ),
        "gpu_uneven_batches": hung(
            MISMATCH, "rank1", ("rank1", "barrier", lacks("barrier", 0, 2)), "f32[302]"
        ),
        "gpu_error_in_finally": hung(
            "error-not-raised",
            "rank1",
            ("rank0", "train_step", lacks("all_reduce", 1)),
            "the shard is empty",
        ),
        "gpu_group_is_destroyed": hung(
            MISSING,
            "rank0",
            ("rank1", "destroy_process_group", lacks("all_reduce", 0, shape="f32[7]")),
        ),
        "gpu_rank_is_stopped": hung(
            "peer-stopped", "rank1", ("rank0", "train_step", lacks("all_reduce", 1))
        ),
        "gpu_kernel_of_one_rank_never_ends": hung(
            "collective-stalled",
            "",
            ("rank0", "gpu_kernel_of_one_rank_never_ends", lacks("all_reduce")),
            "earlier kernel",
            needs_patience=True,
        ),
        "gpu_both_receive_first": hung(
            "transfer-unmatched", "rank0 rank1", ("rank1", "recv", {"kind": "peer"}), "each in recv"
        ),
        "gpu_batch_of_transfers_is_unmatched": hung(
            "transfer-unmatched", "rank1", ("rank0", "exchange", {"kind": "peer"})
        ),
        "gpu_transfers_end": HEALTHY,
        "gpu_first_collective_on_one_rank": hung(
            MISSING, "rank1", ("rank0", "all_reduce", lacks("all_reduce", 1, sequence=1))
        ),
        "gpu_first_collective_without_rank_0": hung(
            MISSING, "rank0", ("rank1", "all_reduce", lacks("all_reduce", 0, sequence=1))
        ),
        "gpu_waits_block": hung(MISSING, "rank0", ("rank1", "train_step", lacks("all_reduce", 0))),
        "gpu_subgroup_is_forgotten": hung(
            MISMATCH,
            "rank1 rank2",
            ("rank0", "gpu_subgroup_is_forgotten", lacks("all_reduce", 2)),
            "group 1",
        ),
        "gpu_pinned_loader_is_stuck": hung(
            "loader-stuck",
            "worker1",
            ("rank0", "train_step", lacks("all_reduce", 1)),
            "__getitem__",
        ),
        "gpu_shards_differ": hung(
            MISSING, "rank1", ("rank0", "train_step", lacks("all_gather", 1))
        ),
        "gpu_steps_are_long": Truth("unknown healthy"),
        "gpu_unused_parameter": hung(
            "gradient-missing",
            "rank1",
            ("rank0", "train_step", lacks("all_reduce", 1)),
            "second.weight",
        ),
        "gpu_sharded_model_on_one_rank": hung(
            MISSING, "rank1", ("rank0", "gpu_sharded_model_on_one_rank", lacks("all_gather", 1))
        ),
    },
}


def torch_scenario(python, case, logs, **options):
    (file,) = (file for file, cases in TRUTHS.items() if case in cases)
    return case_scenario(python, file, case, logs, **options)
