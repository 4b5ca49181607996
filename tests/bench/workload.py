"""workload.py tiny|cnn: for each line "run" or "trace", print the seconds that a step takes."""

import statistics
import sys
import time

import numpy
import tensorflow
from overhead import TINY_OPS

tf = tensorflow.compat.v1


def tiny():
    """A chain of scalar negations, which the optimiser must not fold."""
    value = fed = tf.placeholder(tf.float32, [])
    for _ in range(TINY_OPS):
        value = tf.negative(value)
    config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return value, {fed: 1.0}, config, 100


def cnn():
    """Keras layers in a session, since FULL_TRACE is an option of Session.run."""
    layers = tensorflow.keras.layers
    fed = tf.placeholder(tf.float32, [32, 28, 28, 1])
    model = tensorflow.keras.Sequential(
        [
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(64, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10),
        ]
    )
    loss = tf.losses.sparse_softmax_cross_entropy(numpy.arange(32) % 10, model(fed))
    update = tf.train.AdamOptimizer(1e-6).minimize(loss, var_list=tf.global_variables())
    config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    return update, {fed: numpy.random.RandomState(0).rand(32, 28, 28, 1)}, config, 9


def main(workload):
    tf.disable_eager_execution()
    fetch, feeds, config, steps = {"tiny": tiny, "cnn": cnn}[workload]()
    session = tf.Session(config=config)
    session.run(tf.global_variables_initializer())
    full_trace = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    for line in sys.stdin:
        is_traced, times = line.strip() == "trace", []
        for _ in range(steps):
            extra = {"options": full_trace, "run_metadata": tf.RunMetadata()} if is_traced else {}
            start = time.perf_counter()
            session.run(fetch, feeds, **extra)
            times.append(time.perf_counter() - start)
        print(statistics.median(times), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
