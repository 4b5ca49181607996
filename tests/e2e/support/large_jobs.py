"""A job of any size, one host to a task, multiplied from the snapshot of a real small one."""

import copy
import json
import re

TASK = "/job:{}/replica:0/task:{}"
PORT = 2222


def processes_in(path):
    """Each process's records, by task."""
    found = {}
    for record in map(json.loads, path.read_text().splitlines()):
        if record["type"] == "process":
            records = found[record.get("task")] = []
        if record["type"] not in ("hello", "host", "end"):
            records.append(record)
    return found


def lines_of(records):
    return [json.dumps(record, separators=(",", ":")) for record in records]


def save(path, lines):
    hello = {"type": "hello", "format": "graphtop", "major": 1}
    first, last = lines_of([hello, {"type": "end", "records": len(lines)}])
    path.write_text("\n".join([first, *lines, last, ""]))


def save_host(directory, name, **fields):
    """Replace a host's file by one that has no process."""
    save(directory / f"{name}.jsonl", lines_of([{"type": "host", "name": name, **fields}]))


def host_of(task):
    return "".join(re.fullmatch(r"/job:(\w+)/replica:0/task:(\d+)", task).groups())


def steps_of(records):
    """Each step with its nodes."""
    steps = []
    for record in records:
        if record["type"] == "step":
            steps.append([])
        if record["type"] in ("step", "node"):
            steps[-1].append(record)
    return steps


def renumbered(records, index):
    """As another worker has them: with ids and times of its own, but the same pids."""
    records = [dict(record) for record in records]
    for record in records:
        for key in ("step", "id", "address", "pool_id", "start", "end"):
            if record.get(key, "").startswith("0x"):
                record[key] = hex((int(record[key], 16) + (index << 24)) % 2**64)
        if "blocked_ns" in record:
            record["blocked_ns"] += index
    return records


def multiply(snapshot, directory, workers, odd=17):
    """Worker `odd` does what worker 1 did, and all the others what worker 0 did."""
    real = processes_in(snapshot)
    usual, unusual = (real.pop(TASK.format("worker", index), None) for index in (0, 1))
    pid = usual[0]["pid"]
    main = next(r for r in usual if r["type"] == "thread" and r["tid"] == pid)
    tasks = [*real, *(TASK.format("worker", index) for index in range(workers))]
    members = [{"type": "member", "task": t, "address": f"{host_of(t)}:{PORT}"} for t in tasks]
    remote = lines_of({**member, "presence": "unknown"} for member in members)

    def write(task, records):
        host, position = host_of(task), tasks.index(task)
        records = [record for record in records if record["type"] != "member"]
        records[0] = {**records[0], "host": host, "task": task}
        for record in records:
            if "group_size" in record:
                record["group_size"] = workers
            if record["type"] == "collective_group":
                record.update(size=workers, members=[{**record["members"][0], "count": workers}])
        itself = {**members[position], "presence": "listening", "pid": records[0]["pid"]}
        address = f"10.0.{position // 256}.{position % 256}"
        records.insert(0, {"type": "host", "name": host, "addresses": address, "ports": [PORT]})
        lines = lines_of(records) + remote[:position] + lines_of([itself]) + remote[position + 1 :]
        save(directory / f"{host}.jsonl", lines)

    directory.mkdir(exist_ok=True)
    follower = [record for record in usual if record.get("role") != "feeder"]  # only the chief's
    for index in range(workers):
        records = unusual if index == odd else follower if index else usual
        if records:
            write(TASK.format("worker", index), renumbered(records, 0 if index == odd else index))
        else:
            save_host(directory, f"worker{index}", addresses="10.1.0.1")
    for task, records in real.items():
        served = [r for s in steps_of(records) if s[0].get("id") == main.get("step") for r in s]
        records = copy.deepcopy(records)
        for index in set(range(1, workers)) - {odd}:
            records += renumbered(served, index)
        for record in records:
            if record.get("kind") == "accumulator":
                record["holds"] *= workers - 1
            if "AccumulatorTakeGradient" in record.get("op", "") and "needs" in record:
                record["needs"] = workers
        write(task, records)
    return directory


def multiply_ranks(snapshot, directory, count, like_odd, odd=17):
    """Rank `odd` does what rank `like_odd` did, and all the others what the last other one did."""
    real = {task: records for task, records in processes_in(snapshot).items() if task}
    unusual = real.pop(f"rank {like_odd}")
    usual = real[max(real)]
    directory.mkdir(exist_ok=True)
    for rank in range(count):
        host, records = f"node{rank}", renumbered(unusual if rank == odd else usual, rank)
        records[0].update(
            host=host, task=f"rank {rank}", cluster="node0:29500", knows_clients=False
        )
        for record in records:
            if record["type"] == "collective_group":
                record.update(size=count, members=[{"job": "rank", "first": 0, "count": count}])
            if "group_size" in record:
                record["group_size"] = count
        save(directory / f"{host}.jsonl", lines_of([{"type": "host", "name": host}, *records]))
    return directory
