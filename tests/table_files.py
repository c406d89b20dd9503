"""Writing tables in the forms that people save them in."""

import csv
import io
import warnings

import whytree
from whytree import datasets


def rows_of(name):
    return list(csv.reader(datasets.path(name).read_text(encoding="utf-8").splitlines()))


def text_of(rows, delimiter=",", lineterminator="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=lineterminator, **dialect).writerows(rows)
    return text.getvalue()


def grown(data, target=None, **settings):
    """An unpruned tree. Its notes are in `notes`, so the warnings are not needed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", whytree.WhytreeWarning)
        return whytree.fit(data, target, **{"prune": "none", **settings})


def printed(data, target=None, **settings):
    tree = grown(data, target, **settings)
    return tree.to_text(notes=False), tree.schema


class Folder:
    """Calling it writes a new file."""

    def __init__(self, path):
        self.path, self.count = path, 0

    def __call__(self, content):
        self.count += 1
        file = self.path / f"table{self.count}"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file
