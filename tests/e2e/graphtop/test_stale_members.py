"""Members that TensorFlow leaves unset hold whatever was there before, which must not mislead.

Such leftovers turn up in about one hang of a hundred, so they are planted here, at the offsets of
the builds under test.
"""

import json
import os
import signal
import struct
from pathlib import Path

import pytest
from support.harness import graphtop, scenario, settle, started

WORD, REACH = 8, 64


def steps_and_nodes(pid):
    records = map(json.loads, graphtop("snapshot", "--watch", "0", pid).stdout.splitlines())
    return [record for record in records if record["type"] in ("step", "node")]


def read_words(memory, address, count):
    memory.seek(address)
    return struct.unpack(f"{count}Q", memory.read(count * WORD))


def write_words(memory, address, words):
    memory.seek(address)
    memory.write(struct.pack(f"{len(words)}Q", *words))


def executor_fields(memory, step):
    """The executor of a step, and where its state and its propagator point at it."""
    start = int(step["address"], 16) - REACH * WORD
    words = read_words(memory, start, REACH)
    repeated = max(i for i, word in enumerate(words) if word == int(step["id"], 16)) - 1
    return words[repeated], start + words.index(words[repeated]) * WORD, start + repeated * WORD


def params_tails(memory, pid, step):
    """Where two closures in a row are bound to the state of a step."""
    callback = int(step["address"], 16)
    heap = (line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines())
    for span, permissions, *_ in heap:
        start, end = (int(bound, 16) for bound in span.split("-"))
        if permissions != "rw-p":
            continue
        memory.seek(start)
        content, at = memory.read(end - start), 0
        while (at := content.find(struct.pack("Q", int(step["id"], 16)), at + 1)) > 0:
            if at % WORD or at + (REACH + 4) * WORD > len(content):
                continue
            words = struct.unpack_from(f"{REACH + 4}Q", content, at)
            for i in range(REACH):
                if words[i] == words[i + 4] and 0 < callback - words[i] < 2 * REACH * WORD:
                    yield start + at + i * WORD
                    break


@pytest.mark.wheel
def test_leftovers_in_unset_members_change_nothing(python, tmp_path):
    with scenario(python, "sync_worker_out_of_data", tmp_path) as pids:
        pid = pids["ps"]
        clean = steps_and_nodes(pid)
        step, other = [record for record in clean if record["type"] == "step"][:2]
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            _, field, propagator = executor_fields(memory, step)
            stranger, _, _ = executor_fields(memory, other)
            tails = list(params_tails(memory, pid, step))
            assert tails
            leftovers = {
                "in an empty optional": {field + 4 * WORD: [stranger]},
                "in the runner's spare word": {propagator - 4 * WORD: [stranger]},
                "past Params": {tail + 8 * WORD: read_words(memory, tail, 4) for tail in tails},
            }
            misleading = []
            for where, writes in leftovers.items():
                before = {at: read_words(memory, at, len(words)) for at, words in writes.items()}
                for at, words in writes.items():
                    write_words(memory, at, words)
                if steps_and_nodes(pid) != clean:
                    misleading.append(where)
                for at, words in before.items():
                    write_words(memory, at, words)
    assert not misleading


@pytest.mark.wheel
def test_a_freed_state_before_another_function_is_no_step(python, tmp_path):
    with scenario(python, "sync_worker_out_of_data", tmp_path) as pids:
        pid = pids["worker0"]
        os.kill(pid, signal.SIGSTOP)  # its heap is about to be overwritten
        (step,) = [record for record in steps_and_nodes(pid) if record["type"] == "step"]
        callback = int(step["address"], 16)
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            write_words(memory, callback, [0] * 20 + list(read_words(memory, callback, 6)))
        assert hex(callback + 20 * WORD) not in [r.get("address") for r in steps_and_nodes(pid)]


@pytest.mark.tf1
def test_an_old_rendezvous_in_an_empty_member_changes_nothing(python, tmp_path):
    with scenario(python, "sync_worker_out_of_data", tmp_path) as pids:
        pid = pids["worker0"]
        clean = steps_and_nodes(pid)
        step_id = int(clean[0]["address"], 16) - 23 * WORD
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            found, rendezvous = read_words(memory, step_id, 2)
            assert found == int(clean[0]["id"], 16)
            write_words(memory, step_id + 11 * WORD, [rendezvous])
        assert steps_and_nodes(pid) == clean


BESIDE_A_PIPELINE = """
import threading, tensorflow as tf
data = tf.data.Dataset.from_generator(lambda: iter(threading.Event().wait, None), tf.int32)
threading.Thread(target=next, args=[iter(data)]).start()
queue = tf.queue.FIFOQueue(1, tf.int32)
take = tf.function(queue.dequeue).get_concrete_function()
print("ready", flush=True)
take()
"""


@pytest.mark.wheel
def test_an_old_pointer_to_a_stage_does_not_take_a_step_from_its_caller(python):
    with started(python, "-c", BESIDE_A_PIPELINE) as job:
        pid = job.pid
        settle(pid)
        lines = graphtop("snapshot", "--watch", "0", pid).stdout.splitlines()
        records = [json.loads(line) for line in lines]
        stage = next(stage for record in records for stage in record.get("stages", []))
        step = next(r for r in records if r["type"] == "step" and r.get("caller") == pid)
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            _, _, propagator = executor_fields(memory, step)
            write_words(memory, propagator + WORD, [int(step["id"], 16) | 1 << 63])
            write_words(memory, int(step["address"], 16) + WORD, [int(stage["address"], 16)])
        (planted,) = [r for r in steps_and_nodes(pid) if r.get("address") == step["address"]]
        assert (planted.get("caller"), planted.get("stage")) == (pid, None)
