"""The tutorials' form of a tree: `{column: {value: subtree or answer}}`.

A threshold's branches have the keys `"<= 2.5"` and `"> 2.5"`, and a subset's a tuple of values.
The branch that missing cells were learned to take ends in `" or missing"`, or has None among them.
"""

import datetime as dt
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whytree.data.categories import FEW_WHOLE_NUMBERS
from whytree.data.encoding import encode_value
from whytree.data.schema import Column, Kind, Value, in_words, sort_key
from whytree.data.sources import UNNAMED_TARGET, plain
from whytree.errors import WhytreeError
from whytree.model import saved
from whytree.model.loading import model_from
from whytree.model.model import Model
from whytree.model.splits import Condition, Node

_THRESHOLD_KEY = re.compile(r"(<=|>) (.+?)( or missing)?")


def to_nested(root: Node) -> Any:
    """A tree that is a single leaf is just its answer."""
    holder: dict[Any, Any] = {}
    stack: list[tuple[Node, dict[Any, Any], Any]] = [(root, holder, None)]
    while stack:
        node, branches, key = stack.pop()
        if node.split is None:
            branches[key] = node.prediction
            continue
        below: dict[Any, Any] = {}
        branches[key] = {node.column: below}
        pairs = zip(node.children, node.split.tests[0].conditions, strict=True)
        stack += reversed([(child, below, _key(condition)) for child, condition in pairs])
    return holder[None]


def _key(condition: Condition) -> Any:
    if condition.column.kind == "category":
        values = (*condition.values, None) if condition.or_missing else condition.values
        return values[0] if len(values) == 1 else values
    if condition.operator in ("known", "never"):
        return condition.phrase()
    threshold = in_words(condition.column.decode(condition.threshold))
    return f"{condition.operator} {threshold}{' or missing' * condition.or_missing}"


def _threshold_of(keys: list[Any]) -> tuple[Kind | None, Any, list[Any]] | None:
    """The column's kind, the threshold and the keys low side first, if they are a threshold's."""
    if set(keys) == {"is known", "is missing"}:
        return None, math.inf, ["is known", "is missing"]
    if len(keys) != 2 or not all(isinstance(key, str) for key in keys):
        return None
    low, high = (_THRESHOLD_KEY.fullmatch(key) for key in sorted(keys))
    if not (low and high and (low[1], high[1]) == ("<=", ">") and low[2] == high[2]):
        return None
    readers: dict[Kind, Any] = {
        "number": float,
        "date": dt.date.fromisoformat,
        "datetime": dt.datetime.fromisoformat,
    }
    for kind, read in readers.items():
        try:
            return kind, read(low[2]), sorted(keys)
        except ValueError:
            continue
    return None


def _value(given: Any, what: str) -> Value:
    value = plain(given)
    if not isinstance(value, str | int | float) or value != value or value in (math.inf, -math.inf):
        raise WhytreeError(f"{what} in a nested dict must be text or a number, not {given!r:.60}.")
    return value


def _values_in(key: Any) -> list[Value]:
    given = key if isinstance(key, tuple) else (key,)
    return [_value(value, "A branch") for value in given if value is not None]


def _flattened(nested: Any) -> list[tuple[str | None, Any]]:
    """Breadth first: (None, answer) for a leaf, and (column, its branches' keys) for a split."""
    flat: list[tuple[str | None, Any]] = []
    queue, seen = [(nested, 0)], set()
    for entry, depth in queue:
        if not isinstance(entry, Mapping):
            flat.append((None, _value(entry, "An answer")))
            continue
        seen.add(id(entry))
        if depth >= len(seen):
            raise WhytreeError("The nested dict contains itself.")
        name, branches = next(iter(entry.items()), (None, None))
        if len(entry) != 1 or not isinstance(branches, Mapping) or not branches:
            raise WhytreeError(
                f"A subtree must be {{column: {{value: subtree}}}}, not have keys {list(entry)}."
            )
        threshold = _threshold_of(list(branches))
        keys = threshold[2] if threshold else list(branches)
        flat.append((str(name), keys))
        queue += [(branches[key], depth + 1) for key in keys]
    return flat


def _columns_of(flat: list[tuple[str | None, Any]], names: Sequence[str] | None) -> list[Column]:
    kinds: dict[str, set[Kind | None]] = {}
    values: dict[str, set[Value]] = {}
    for name, keys in flat:
        if name is not None:
            threshold = _threshold_of(keys)
            kinds.setdefault(name, set()).add(threshold[0] if threshold else "category")
            if not threshold:
                values.setdefault(name, set()).update(*map(_values_in, keys))
    order = list(kinds if names is None else map(str, names))
    for name, own in kinds.items():
        if name not in order:
            raise WhytreeError(f"The nested dict tests {name!r}, which is not in names.")
        if len(own - {None}) > 1 or own == {None, "category"}:
            raise WhytreeError(f"The nested dict tests {name!r} as more than one kind of column.")
    return [
        Column(
            name,
            next(filter(None, kinds.get(name, ["category"])), "number"),
            tuple(sorted(values.get(name, ()), key=sort_key)),
        )
        for name in order
    ]


def _saved_split(node: saved.SavedNode, column: Column, position: int, keys: list[Any]) -> None:
    threshold = _threshold_of(keys)
    if threshold:
        cut = threshold[1] if threshold[0] is None else encode_value(column, threshold[1], [])
        node.tests = (saved.ThresholdTest(position, cut, 0.0),)
        takes_missing = [key.endswith("missing") for key in keys]
    else:
        groups = [[column.categories.index(value) for value in _values_in(key)] for key in keys]
        node.tests = (saved.SubsetsTest(position, groups, 0.0),)
        takes_missing = [key is None or (isinstance(key, tuple) and None in key) for key in keys]
    if any(takes_missing):
        node.fallback, node.saw_missing = takes_missing.index(True), True


def from_nested(nested: Any, names: Sequence[str] | None) -> Model:
    """The dict has no counts, so each leaf stands for one row."""
    flat = _flattened(nested)
    columns = _columns_of(flat, names)
    positions = {column.name: position for position, column in enumerate(columns)}
    answers = {answer for name, answer in flat if name is None}
    is_regression = all(isinstance(answer, float) for answer in answers) and (
        len(answers) > FEW_WHOLE_NUMBERS or any(answer % 1 for answer in answers)
    )
    classes = () if is_regression else tuple(sorted(answers, key=sort_key))

    nodes, n_placed = [], 1
    for name, content in flat:
        if name is None:
            counts = [float(content == label) for label in classes] or [1.0]
            nodes.append(saved.SavedNode(counts, [content] if is_regression else counts))
            continue
        node = saved.SavedNode([], [], children=tuple(range(n_placed, n_placed + len(content))))
        _saved_split(node, columns[positions[name]], positions[name], content)
        nodes.append(node)
        n_placed += len(content)
    for node in reversed(nodes):
        if node.children:
            children = [nodes[child] for child in node.children]
            node.counts = np.sum([child.counts for child in children], axis=0).tolist()
            weights = [sum(child.counts) for child in children]
            node.values = np.average([child.values for child in children], 0, weights).tolist()

    target = UNNAMED_TARGET
    while target in positions:
        target += "_"
    return model_from(
        saved.SavedTree(
            format="whytree",
            version=saved.VERSION,
            algorithm="dict",
            criterion="squared_error" if is_regression else "entropy",
            target=saved.SavedColumn(target, "number" if is_regression else "category", classes),
            columns=[saved.SavedColumn(c.name, c.kind, c.categories) for c in columns],
            source_names=(*positions, target),
            nodes=nodes,
        )
    )
