"""The aarch64 TensorFlow wheel under a real arm64 kernel: `graphtop run`, and `why` by attach."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "e2e"))
from support import boards  # noqa: E402

PYTHON = "NO_GCE_CHECK=true PYTHONDONTWRITEBYTECODE=1 PATH=$PATH:/usr/bin"
STARVED = """import tensorflow as tf
replay = tf.queue.FIFOQueue(8, tf.float32, shapes=[[]], shared_name="replay")
replay.enqueue_many(tf.ones([3]))
sample = tf.function(lambda: replay.dequeue(name="next_episode"))
while True:
    print(sample().numpy(), flush=True)
"""


def make_image(root, image):
    """Without the headers, which only take memory, and with the bytecode, which saves minutes."""
    subprocess.run(["cp", "-al", root, image], check=True)
    (site,) = image.glob("usr/local/lib/python3.*/dist-packages")
    subprocess.run(["rm", "-r", site / "tensorflow/include", site / "clang"], check=True)
    folders = [site / "tensorflow", site / "keras", *image.glob("usr/lib/python3.*")]
    subprocess.run(["/usr/bin/python3", "-m", "compileall", "-qq", *folders], check=False)
    (image / "starved.py").write_text(STARVED)
    (image / "probed.py").write_text((TESTS / "fixtures/probed.py").read_text())
    return image


def report_of(guest, script):
    start = time.monotonic()
    done = guest.run(f"export {PYTHON}; {script}; cat /tmp/report.json; rm /tmp/report.json")
    assert done.output, done.errors
    report = json.loads(done.output)
    assert report["findings"], (report, done.errors[-2000:])
    print(f"{time.monotonic() - start:.0f} s: {report['summary']}", flush=True)
    for finding in report["findings"]:
        print(f"  {finding['id']}: {finding['summary']} {finding['nodes']}", flush=True)
    return report


def check(guest):
    lost = report_of(guest, "graphtop run --report /tmp/report.json python3 /probed.py dead_fetch")
    starved = report_of(
        guest,
        "python3 /starved.py >/tmp/said & job=$!;"
        "until [ $(wc -l </tmp/said) = 3 ] || [ ! -e /proc/$job/cwd ]; do sleep 2; done; sleep 5;"
        "graphtop why --json $job >/tmp/report.json; kill $job",
    )
    assert "gate" in lost["findings"][0]["nodes"]
    assert (starved["verdict"], starved["processes"][0]["sources"]) == ("hung", ["attach"])
    assert "next_episode" in starved["findings"][0]["nodes"]


def main(root):
    boards.PATIENCE_S = 3600
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        image = make_image(root, Path(scratch) / "image")
        boards.add_build("arm64", image)
        with boards.started("arm64", image, MEMORY="5120") as guest:
            check(guest)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
