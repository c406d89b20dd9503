"""Reading a clean CSV against polars.read_csv, and predicting from text against pandas.factorize.

Run it at two sizes to see whether time and memory grow in proportion.
"""

import argparse
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import best_time

import whytree


def compare(task, ours, peer, theirs, repeats):
    ours()
    own_time, peer_time = best_time(ours, repeats), best_time(theirs, repeats)
    print(f"{task}: {own_time:.3f} s; {peer}: {peer_time:.3f} s; ratio {own_time / peer_time:.2f}")


def text_column(random, n_rows, n_values):
    values = np.array([f"value {k}" for k in range(n_values)], object)
    return values[random.integers(n_values, size=n_rows)]


def read_every_column(path):
    table = whytree.read_table(path)
    return [table.load(position) for position in range(len(table.names))]


def reading(random, n_rows, repeats):
    numbers = {f"x{k}": random.normal(size=n_rows).round(6) for k in range(20)}
    frame = pl.DataFrame(numbers | {"y": text_column(random, n_rows, 2).tolist()})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        frame.write_csv(path)
        del frame, numbers
        compare(
            "read_table, with every column converted",
            lambda: read_every_column(path),
            "polars.read_csv",
            lambda: pl.read_csv(path),
            repeats,
        )


def predicting(random, n_rows, repeats):
    frame = pd.DataFrame({f"c{size}": text_column(random, n_rows, size) for size in (5, 50, 500)})
    sample = frame[:20_000]
    labels = sum(sample[name].str[-1].astype(int) % 2 for name in frame)
    tree = whytree.fit(sample, labels, max_depth=6, prune="none")
    compare(
        "predict from pandas text",
        lambda: tree.predict(frame),
        "pandas.factorize",
        lambda: [pd.factorize(frame[name]) for name in frame],
        repeats,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for measure in (reading, predicting):
        measure(np.random.default_rng(0), arguments.rows, arguments.repeats)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MiB")


if __name__ == "__main__":
    main()
