"""How much longer `whytree predict --why` takes than `whytree predict`, on the same file.

python benchmarks/reasons.py --rows 1000000
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import best_time

import whytree

# Each case: the share of cells that are missing, and the settings.
CASES = {
    "CART": (0.0, {}),
    "CART, missing cells": (0.05, {}),
    "CART, surrogates": (0.05, {"missing": "surrogate"}),
    "C4.5, missing cells": (0.05, {"algorithm": "c45"}),
}


def table(n_rows, missing, seed):
    rng = np.random.default_rng(seed)
    numbers, codes = rng.standard_normal((8, n_rows)).round(4), rng.integers(0, 8, (2, n_rows))
    signal = numbers[0] * numbers[1] + np.sin(2 * numbers[2]) + numbers[3] + codes[0] % 3 - 1
    frame = pl.DataFrame(
        {f"number{k}": column for k, column in enumerate(numbers)}
        | {f"label{k}": np.array(list("abcdefgh"))[column] for k, column in enumerate(codes)}
    )
    return frame.select(
        *(pl.when(pl.Series(rng.random(n_rows) >= missing)).then(name) for name in frame.columns),
        y=pl.Series(np.where(signal + rng.normal(0, 0.5, n_rows) > 0, "yes", "no")),
    )


def seconds(function, repeats):
    """The best of a few runs, after one that loads or compiles the kernels."""
    function()
    return best_time(function, repeats)


def predict(*arguments):
    command = [sys.executable, "-m", "whytree", "predict", *map(str, arguments)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows to predict")
    parser.add_argument("--training-rows", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print(f"{'':20}{'leaves':>8}{'reasons':>9}{'predict':>9}{'--why':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "tree.json"), Path(folder, "rows.csv")
        for name, (missing, settings) in CASES.items():
            tree = whytree.fit(table(options.training_rows, missing, 0), **settings)
            tree.save(model)
            rows = table(options.rows, missing, 1)
            rows.write_csv(data)
            plain = seconds(partial(predict, model, data), options.repeats)
            why = seconds(partial(predict, model, data, "--why"), options.repeats)
            counts = f"{tree.n_leaves:8,}{len(set(tree.reasons(rows))):9,}"
            print(f"{name:20}{counts}{plain:8.2f}s{why:8.2f}s{why / plain:7.2f}")


if __name__ == "__main__":
    main()
