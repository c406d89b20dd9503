"""Seeded trees of every kind, with new rows that have missing and unseen values."""

import datetime as dt
import warnings

import numpy as np

import whytree

KINDS = {
    "id3": {"algorithm": "id3", "max_depth": 3},
    "c45": {"algorithm": "c45"},
    "cart": {"prune": "none", "max_depth": 5},
    "surrogates": {"prune": "none", "max_depth": 4, "missing": "surrogate"},
    "regression": {"prune": "none", "max_depth": 4, "task": "regression"},
}
AWKWARD = ["O'Neil", "x,y", "R&D <1>", '5"', "a\\b", "$5_$10", "</script>", "=1+1", "a\nb", "|`*"]
FIRST_DAY = dt.date(2024, 1, 1)


def table(seed, n_rows, missing=0.1, is_numeric=False):
    rng = np.random.default_rng(seed)
    size, count = rng.standard_normal(n_rows), rng.integers(0, 15, n_rows)
    colour, day = rng.integers(0, 5, n_rows), rng.integers(0, 60, n_rows)
    signal = np.sin(2 * size) + count / 10 + colour % 2 + day / 60 + rng.normal(0, 0.4, n_rows)
    columns = {
        "size": size.tolist(),
        "echo": (size + rng.normal(0, 0.5, n_rows)).tolist(),
        "count": count.tolist(),
        "colour": [["red", "blue", "teal", "pink", "grey"][k] for k in colour],
        "day": [FIRST_DAY + dt.timedelta(int(k)) for k in day],
    }
    columns = {
        name: [None if rng.random() < missing else value for value in values]
        for name, values in columns.items()
    }
    classes = [["low", "mid", "top"][k] for k in np.digitize(signal, [1.1, 2.1])]
    return columns | {"y": signal.tolist() if is_numeric else classes}


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def tree_and_rows(kind, seed, n_rows=60):
    """Odd seeds train without missing cells. Some rows sit right beside a threshold."""
    data = table(seed, 150, missing=0.0 if seed % 2 else 0.1, is_numeric=kind == "regression")
    tree = whytree.fit(data, **KINDS[kind])
    rows = rows_of(table(seed + 1000, n_rows, missing=0.15))
    rng = np.random.default_rng(seed)
    tests = [test for node in tree.root.walk() if node.split for test in node.split.tests]
    cuts = [t.conditions[0] for t in tests if t.column.name in ("size", "echo")]
    cuts = [cut for cut in cuts if np.isfinite(cut.threshold)]
    for row in rows[::7]:
        row["colour"] = "mauve"
    for row in rows[::2] if cuts else ():
        cut = cuts[rng.integers(min(len(cuts), 6))]
        row[cut.column.name] = (cut.threshold + cut.shown) / 2
    return tree, rows


def quietly(function, *arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", whytree.WhytreeWarning)
        return function(*arguments)


def reads_true(text, row):
    """Whether a printed condition holds for a row, judged from its words alone."""
    takes_missing = text.endswith(" or missing")
    words = text.removesuffix(" or missing").replace(",", "").split()
    name = words[2] if words[1] == "<" else words[0]
    value = row[name]
    if words[1] == "is":
        return (value is None) == (words[2] == "missing")
    if value is None:
        return takes_missing
    read = dt.date.fromisoformat if name == "day" else float
    if words[1] == "<":
        return read(words[0]) < value <= read(words[4])
    if words[1] in ("=", "in"):
        return str(value) in [word.strip("{}") for word in words[2:]]
    return (value <= read(words[2])) == (words[1] == "<=")
