"""From a table to a Tree."""

from collections.abc import Sequence
from typing import Any

from whytree.data.sources import to_table
from whytree.errors import WhytreeError, warn
from whytree.learn.learner import learn, lesson_from
from whytree.learn.settings import parse_settings
from whytree.tree import Tree


def fit(
    data: Any,
    target: Any = None,
    *,
    algorithm: str = "cart",
    names: Sequence[str] | None = None,
    **settings: Any,
) -> Tree:
    """Grow and prune one decision tree.

    `data` is a path; a pandas, Polars or Arrow table; a 2-D array; a list of rows or of dicts; or a
    dict of columns. `names` names the columns of data that has no header. `target` is a column's
    name, by default the last column, or the values to predict. `algorithm` is "id3", "c45" or
    "cart". The other settings are listed in docs/reference.md and by `whytree fit --help`.
    """
    checked = parse_settings({"algorithm": algorithm, **settings})
    if checked.groups is not None and checked.prune not in ("cv", "holdout"):
        raise WhytreeError(f"groups is for drawing folds, and prune={checked.prune!r} draws none.")
    lesson = lesson_from(to_table(data, names), target, checked)
    for note in lesson.training.left_out:
        warn(note)
    return Tree(learn(lesson, checked), checked.n_jobs)
