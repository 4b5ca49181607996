"""Keras, tf.data and tf.distribute. The truths are model-labelled, from how each job is built."""

import pytest
from support.cases import HEALTHY, MISMATCH, MISSING, Truth, cases_in, check_fixed, check_live, hung

FIX = {"is_fixable": True}
LATE = {"needs_patience": True, "is_fixable": True}
ITERATOR, COLLECTIVE = {"kind": "iterator"}, {"kind": "collective"}

TRUTHS = {
    "keras_inputs": {
        "iterator_is_destroyed": hung(
            "input-starved",
            "trainer",
            ("trainer", "peek_at_data", ITERATOR),
            "deleting an iterator",
            "read_requests",
            "no longer used",
            **FIX,
        ),
        "filter_drops_everything": Truth(
            "busy", "filter-drops-all", says=["no element passes", "before repeat()"], **FIX
        ),
        "shuffle_buffer_fills": Truth("busy", says=["filling the shuffle buffer"]),
        "shard_is_a_fifo": hung(
            "input-starved",
            "trainer",
            ("trainer", "fit", ITERATOR),
            "train-1.tfrecord",
            "leave it out of the list",
            **LATE,
        ),
        "loader_process_is_killed": hung(
            "pool-task-lost",
            "trainer",
            ("trainer", "fit", ITERATOR),
            "use_multiprocessing=False",
            **FIX,
        ),
        "data_service_has_no_worker": hung(
            "input-starved",
            "trainer",
            ("trainer", "fit", ITERATOR),
            "dispatcher is localhost",
            "Start a WorkerServer",
            **LATE,
        ),
    },
    "keras_strategies": {
        "one_worker_stops_early": hung(
            MISSING, "worker1", ("worker0", "train", COLLECTIVE), "the same number of steps", **FIX
        ),
        "one_worker_is_slow": Truth("busy", says=["waits for worker 1, which computes in crunch"]),
        "generator_of_one_worker_waits": hung(
            "input-starved",
            "worker1",
            ("worker0", "train", COLLECTIVE),
            "the input pipeline of worker 1",
            "read_stream",
            **FIX,
        ),
        "chief_saves_alone": hung(
            MISSING,
            "worker0",
            ("worker0", "chief_saves_alone", COLLECTIVE),
            "Save on every worker",
            **FIX,
        ),
        "worker_is_never_started": hung(
            "peer-not-started",
            "/job:worker/replica:0/task:1",
            ("worker0", "mirror", {"kind": "peer"}),
            "TF_CONFIG",
            **LATE,
        ),
        "barrier_on_one_worker": hung(
            MISSING,
            "worker0",
            ("worker1", "barrier_on_one_worker", COLLECTIVE),
            "reach that barrier",
            **FIX,
        ),
        "communicators_use_other_keys": Truth(
            "hung", MISMATCH, says=["group 77", "group 78"], **FIX
        ),
        "replicas_run_eagerly": Truth(
            "hung", MISSING, says=["replica_step", "wrap the step in tf.function"], **FIX
        ),
        "coordinator_trains": Truth("healthy busy"),
        "file_of_a_served_step_blocks": hung(
            "kernel-blocked",
            "worker0",
            ("chief0", "run_epoch", {}),
            "ReadFile of worker 0",
            "vocabulary.txt",
            ">  join\n",
            needs_patience=True,
        ),
        "coordinator_loses_its_worker": hung(
            "peer-gone",
            "/job:worker/replica:0/task:0",
            ("chief0", "run_epoch", {"kind": "peer"}),
            "Start that task again",
            **LATE,
        ),
    },
    "keras_plugins": {
        "one_rank_has_fewer_steps": hung(
            MISSING,
            "rank2",
            ("rank0", "run", {"missing": ["rank 2"]}),
            "ranks 0 and 1 wait in RingAllreduce",
        ),
        "ranks_train": HEALTHY,
    },
}
CASES = {case: (file, truth) for file, cases in TRUTHS.items() for case, truth in cases.items()}


@pytest.mark.wheel
@pytest.mark.keras
@pytest.mark.parametrize("case", CASES)
def test_scenario(case, python, tmp_path):
    file, truth = CASES[case]
    assert "ConfigProto" not in check_live(python, file, case, truth, tmp_path)


@pytest.mark.wheel
@pytest.mark.keras
@pytest.mark.parametrize("case", [case for case, (_, truth) in CASES.items() if truth.is_fixable])
def test_the_job_finishes_once_the_advice_is_followed(case, python, tmp_path):
    check_fixed(python, CASES[case][0], case, tmp_path)


@pytest.mark.parametrize("file", TRUTHS)
def test_every_case_has_a_truth(file):
    assert cases_in(file) == set(TRUTHS[file])
