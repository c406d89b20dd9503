"""The reference data sets, and what Weka and rpart made of them."""

import csv
import json
import os
from pathlib import Path

FOLDER = Path(os.environ.get("WHYTREE_REFERENCE") or Path(__file__).with_name("reference"))
INDEX = json.loads((FOLDER / "index.json").read_text(encoding="utf-8"))


def cases(*oracles):
    return [(name, o) for name, about in INDEX.items() for o in about["oracles"] if o in oracles]


def expected(name, oracle):
    return json.loads((FOLDER / "expected" / f"{name}.{oracle}.json").read_text(encoding="utf-8"))


def rows_of(name):
    kinds = INDEX[name]["columns"]
    with (FOLDER / "data" / f"{name}.csv").open(encoding="utf-8") as file:
        return [
            {k: (float(v) if kinds[k] == "numeric" else v) if v else None for k, v in row.items()}
            for row in csv.DictReader(file)
        ]


def train_and_test(name):
    rows = rows_of(name)
    if INDEX[name]["split"] == "all":
        return rows, rows
    return [row for k, row in enumerate(rows) if k % 4 != 3], rows[3::4]
