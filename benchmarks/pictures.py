"""Time a whole tree as SVG against scikit-learn's plot_tree: python benchmarks/pictures.py"""

import argparse
import io

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier, plot_tree
from timing import best_time

import whytree


def scikit_learn_svg(model):
    figure = FigureCanvasAgg(Figure()).figure
    plot_tree(model, filled=True, ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="svg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaves", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    leaves, repeats = arguments.leaves, arguments.repeats
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40 * leaves, 10))
    y = np.digitize(X[:, :5].sum(axis=1) + rng.standard_normal(len(X)), [-1, 1])
    table = {f"x{k}": column for k, column in enumerate(X.T)} | {"y": y}

    def grow():
        return whytree.fit(table, prune="none", max_leaf_nodes=leaves)

    peer = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(X, y)
    theirs = best_time(lambda: scikit_learn_svg(peer), repeats)
    print(f"scikit-learn, {peer.get_n_leaves()} leaves: {theirs:.3f} s")
    drawings = {
        f"all {grow().n_leaves} leaves": lambda tree: tree.plot(max_depth=tree.depth).svg,
        "folded, as by default": lambda tree: tree.plot().svg,
    }
    for name, draw in drawings.items():
        ours = best_time(draw, repeats, grow)
        print(f"whytree, {name}: {ours:.3f} s, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
