"""Time to export, save and load a large tree, beside scikit-learn's nearest equivalents."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text
from timing import best_time

import whytree

EXPORT_GOAL, LOAD_GOAL = 1.0, 0.1  # seconds for 10,000 leaves


def table(n_leaves):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((12 * n_leaves, 10))
    return X, X[:, :5].sum(axis=1) + 3 * rng.standard_normal(len(X)) > 0


def report(name, tree, path, peers, repeats):
    tree.save(path)
    fresh = partial(whytree.load, path)
    code, picture = peers
    parsing = best_time(lambda: json.loads(path.read_bytes()), repeats), "json.loads"
    jobs = {
        "to_sql": (lambda t: t.to_sql(), code, EXPORT_GOAL),
        "to_python": (lambda t: t.to_python(), code, EXPORT_GOAL),
        "to_onnx": (lambda t: t.to_onnx().SerializeToString(), code, EXPORT_GOAL),
        "to_dot": (lambda t: t.to_dot(), picture, EXPORT_GOAL),
        "save": (lambda t: t.save(path), parsing, EXPORT_GOAL),
        "load": (lambda _: fresh(), parsing, LOAD_GOAL),
    }
    print(f"\n{name}: {tree.n_leaves:,} leaves, depth {tree.depth}")
    for job, (action, (theirs, peer), goal) in jobs.items():
        ours = best_time(action, repeats, fresh)
        goal *= tree.n_leaves / 10_000
        print(f"  {job:10}{ours:8.3f} s  (goal {goal:.3f})  {ours / theirs:6.2f} × {peer}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaves", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    X, y = table(options.leaves)
    theirs = DecisionTreeClassifier(max_leaf_nodes=options.leaves, random_state=0).fit(X, y)
    peers = (
        (best_time(lambda: export_text(theirs, max_depth=999), options.repeats), "export_text"),
        (best_time(lambda: export_graphviz(theirs), options.repeats), "export_graphviz"),
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, algorithm in (("CART", "cart"), ("ID3, which divides rows", "id3")):
            size = {"prune": "none", "max_leaf_nodes": options.leaves}
            tree = whytree.fit(X, y, algorithm=algorithm, **size)
            report(name, tree, Path(folder, "tree.json"), peers, options.repeats)


if __name__ == "__main__":
    main()
