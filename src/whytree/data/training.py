"""From a table to what a learner needs: a schema, encoded cells, targets and weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from whytree.arrays import Array
from whytree.data.categories import (
    FEW_WHOLE_NUMBERS,
    check_text,
    doubts_about,
    encode_categories,
    encode_classes,
    has_few_whole_numbers,
)
from whytree.data.cells import Cells, is_viewable, stack_columns, view_matrix
from whytree.data.dates import encode_moments
from whytree.data.encoding import as_numbers
from whytree.data.identifiers import is_identifier, is_row_counter
from whytree.data.kinds import column_of, guessed, labels_of
from whytree.data.schema import Column
from whytree.data.sources import LAST_EXACT_INTEGER, from_numbers, to_column
from whytree.data.table import Coded, Raw, Table
from whytree.errors import WhytreeError, listing
from whytree.threads import WORTH_THREADS, each

GREATEST_WEIGHT = 1e100


@dataclass(frozen=True)
class Roles:
    """What the user said about the table's columns."""

    target: Any = None  # a name, a position or the values; by default the last column
    task: Literal["auto", "classification", "regression"] = "auto"
    sample_weight: Any = None
    ignore: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    few_numbers_are_categories: bool = False
    is_for_a_tree: bool = True  # else any number of classes will do


@dataclass(frozen=True)
class Training:
    """The rows that have a target and some weight."""

    columns: tuple[Column, ...]
    target: Column
    cells: Cells
    targets: Array  # class numbers, or the values to predict
    weights: Array | None
    source_names: tuple[str, ...]
    source_rows: Array | None  # each row's number in the table, if any were left out
    n_source_rows: int
    left_out: tuple[str, ...]  # notes on the rows and columns that were

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def total_weight(self) -> float:
        return float(self.n_rows if self.weights is None else self.weights.sum())


def prepare(table: Table, roles: Roles, threads: int) -> Training:
    """Settle each column's kind, and encode the table."""
    if table.text is not None and table.text.layout.doubt:
        raise WhytreeError(table.text.layout.doubt)
    if table.n_rows == 0 or not table.names:
        raise WhytreeError("The data has no rows.")
    check_text(table.names, "The header")
    categorical = {table.position(column, "categorical_features") for column in roles.categorical}
    categorical |= {k for k, kind in table.declared.items() if kind == "category"}
    target_at, target_name, target, task = _target_of(table, roles, categorical)
    weight_at, weights = weights_of(table, roles.sample_weight)
    unused = {target_at, weight_at, *(table.position(column, "ignore") for column in roles.ignore)}
    positions = [k for k in range(len(table.names)) if k not in unused]
    if not positions:
        advice = " Is its separator right?" if table.text and len(table.names) == 1 else ""
        raise WhytreeError(f"The data has no column to predict {target_name!r} from.{advice}")

    rows, notes = _usable_rows(target_name, target, weights)
    source = table
    if rows is not None:
        table, target = table.take(rows), target[rows]
        weights = None if weights is None else weights[rows]
    target_column, targets = _encode_target(target_name, target, task, roles, bool(notes))
    columns, cells, column_notes = _encode_columns(table, positions, categorical, roles, threads)
    return Training(
        columns,
        target_column,
        cells,
        targets,
        weights,
        source.names,
        rows,
        source.n_rows,
        (*source.notes, *notes, *column_notes, *doubts_about(target_column)),
    )


def _usable_rows(name: str, target: Raw, weights: Array | None) -> tuple[Array | None, list[str]]:
    """The rows with a target and some weight, if not all have; and a note on the first."""
    is_kept = ~missing_cells(target)
    notes = []
    if not is_kept.any():
        raise WhytreeError(f"The target {name!r} is missing in every row.")
    if not is_kept.all():
        count = int((~is_kept).sum())
        rows_were = "1 row was" if count == 1 else f"{count:,} rows were"
        notes.append(f"{rows_were} left out because {name!r} is missing.")
    if weights is not None:
        is_kept &= weights > 0
        if not is_kept.any():
            raise WhytreeError("sample_weight: the weights of all rows with a target are zero.")
    return None if is_kept.all() else np.flatnonzero(is_kept), notes


def _encode_columns(
    table: Table, positions: list[int], categorical: set[int], roles: Roles, threads: int
) -> tuple[tuple[Column, ...], Cells, list[str]]:
    """The schema and cells of the columns that are no identifiers, and notes about them."""
    matrix = table.matrix if table.matrix is not None and is_viewable(table.matrix) else None
    may_be_categories = categorical or roles.few_numbers_are_categories
    if matrix is not None and not table.has_names and not may_be_categories:
        numbers = tuple(Column(table.names[k], "number") for k in positions)
        return numbers, view_matrix(matrix, positions), []

    def encode(position: int) -> tuple[Column, Array] | None:
        name = table.names[position]
        if position in categorical:
            return encode_categories(name, labels_of(table, position))
        raw = column_of(table, position)
        may_count = position == 0 and table.text and not table.has_names and len(positions) > 1
        if position not in table.declared and (
            is_identifier(name, raw) or (may_count and is_row_counter(raw))
        ):
            return None
        if roles.few_numbers_are_categories and has_few_whole_numbers(raw):
            return encode_categories(name, raw)
        return _encode_column(name, raw)

    threads = threads if table.n_rows >= WORTH_THREADS else 1
    results = dict(zip(positions, each(encode, positions, threads), strict=True))
    kept = {position: result for position, result in results.items() if result is not None}
    notes = _identifier_notes([table.names[k] for k in positions if k not in kept])
    if not kept:
        raise WhytreeError(f"No column is left to predict from. {notes[0]}")
    columns, encoded = zip(*kept.values(), strict=True)
    for position, column in zip(kept, columns, strict=True):
        if column.categories and position not in categorical:
            notes += doubts_about(column)
    if matrix is not None and all(column.kind == "number" for column in columns):
        return columns, view_matrix(matrix, list(kept)), notes
    return columns, stack_columns(encoded, table.n_rows, threads), notes


def _identifier_notes(names: list[str]) -> list[str]:
    if not names:
        return []
    what = "was left out as an identifier" if len(names) == 1 else "were left out as identifiers"
    return [
        f"{listing(names)} {what}: nearly every row has its own value. "
        "To use such a column, name it in categorical_features."
    ]


def column_or_values(table: Table, given: Any, role: str) -> tuple[int | None, Raw]:
    if isinstance(given, str | int | np.integer):
        position = table.position(given if isinstance(given, str) else int(given), role)
        return position, table.load(position)
    values = to_column(given, role)
    if len(values) != table.n_rows:
        raise WhytreeError(
            f"{role} has {len(values)} values, but the data has {table.n_rows} rows."
        )
    return None, values


def _named_target(table: Table, roles: Roles) -> Any:
    """By default the last column without another role. A series from the table is that column."""
    if roles.target is None:
        taken = {table.position(column, "ignore") for column in roles.ignore}
        if isinstance(roles.sample_weight, str):
            taken.add(table.position(roles.sample_weight, "sample_weight"))
        return max(set(range(len(table.names))) - taken, default=-1)
    name = getattr(roles.target, "name", None)
    if isinstance(name, str) and name in table.names:
        given, own = to_column(roles.target, name), table.load(table.names.index(name))
        if isinstance(given, Coded) and isinstance(own, Coded):
            is_same = given.values == own.values and np.array_equal(given.codes, own.codes)
        else:
            is_same = type(given) is type(own) and np.array_equal(given, own, equal_nan=True)  # type: ignore[arg-type]
        if is_same:
            return name
    return roles.target


def _target_of(
    table: Table, roles: Roles, categorical: set[int]
) -> tuple[int | None, str, Raw, str]:
    """The target's position if it is in the table, its name, its cells and the task."""
    target, task = _named_target(table, roles), roles.task
    position = None
    if isinstance(target, str | int | np.integer):
        position = table.position(target if isinstance(target, str) else int(target), "target")
        name = table.names[position]
        task = "classification" if position in categorical and task == "auto" else task
        raw = labels_of(table, position) if task == "classification" else table.load(position)
    else:
        raw, given = column_or_values(table, target, "target")[1], getattr(target, "name", None)
        name = given if isinstance(given, str) and given else "y"
        while name in table.names:
            name += "_"
    if task == "regression":
        raw = raw if _are_numbers(raw) else as_numbers(raw, name)
    elif task == "auto":
        found = guessed(raw, name)
        if _are_numbers(found):
            raw = found
        elif position is not None and not isinstance(raw, Coded):
            raw = labels_of(table, position)
    return position, name, raw, task


def _are_numbers(raw: Raw) -> bool:
    if not isinstance(raw, Coded):
        return raw.dtype.kind != "M"
    return not raw.is_settled and all(type(value) in (int, float) for value in raw.values)


def weights_of(table: Table, sample_weight: Any) -> tuple[int | None, Array | None]:
    """The weights' position if they are in the table, and their checked values."""
    if sample_weight is None:
        return None, None
    position, raw = column_or_values(table, sample_weight, "sample_weight")
    weights = as_numbers(raw, "sample_weight").astype(np.float64)
    is_sound = (weights == 0) | ((weights > 1 / GREATEST_WEIGHT) & (weights < GREATEST_WEIGHT))
    if not is_sound.all():
        row = int(np.argmin(is_sound))
        raise WhytreeError(
            f"sample_weight: row {row} has {weights[row]}. Use 0, or from 1e-100 to 1e100."
        )
    return position, weights


def missing_cells(raw: Raw) -> Array:
    return np.asarray(raw.codes < 0 if isinstance(raw, Coded) else raw != raw)


def _encode_column(name: str, raw: Raw) -> tuple[Column, Array]:
    if _are_numbers(raw):
        return Column(name, "number"), _exact_numbers(name, raw)
    if isinstance(raw, Coded):
        return encode_categories(name, raw)
    known = raw[~np.isnat(raw)]
    is_date = (known.astype("datetime64[D]") == known).all()
    column = Column(name, "date" if is_date else "datetime")
    encoded = encode_moments(column, raw)
    exact = encoded[~np.isnat(raw)].astype(np.int64).view("datetime64[us]")
    if not is_date and (exact != known).any() and len(np.unique(known)) > len(np.unique(exact)):
        raise WhytreeError(
            f"Column {name!r} has times too close to tell apart; they are kept to the microsecond. "
            "Round them, or give them as numbers counted from a nearby time."
        )
    return column, encoded


def _exact_numbers(name: str, raw: Raw) -> Array:
    """A column as numbers that stay apart as doubles."""
    numbers = as_numbers(raw, name)
    if isinstance(raw, Coded):
        count = int(raw.occurring().sum())
    elif raw.itemsize > 8 or (
        raw.itemsize == 8
        and raw.dtype.kind != "f"
        and max(-int(raw.min()), int(raw.max())) > LAST_EXACT_INTEGER
    ):
        count = len(np.unique(raw[raw == raw]))
    else:
        return numbers
    if count > len(np.unique(numbers[numbers == numbers].astype(np.float64))):
        raise WhytreeError(
            f"Column {name!r} has numbers too close to tell apart, as whole numbers beyond 2^53 "
            "are. Subtract an offset, or name the column in categorical_features or ignore."
        )
    return numbers


def _encode_target(
    name: str, raw: Raw, task: str, roles: Roles, had_gaps: bool
) -> tuple[Column, Array]:
    if isinstance(raw, Coded) and _are_numbers(raw):
        raw = from_numbers(raw)
    if task == "auto":
        is_quantity = _are_numbers(raw) and not has_few_whole_numbers(raw)
        is_few = isinstance(raw, Coded) and len(raw.values) <= FEW_WHOLE_NUMBERS
        task = "regression" if is_quantity and not is_few else "classification"
    if task == "classification":
        column, classes = encode_classes(name, raw, roles.is_for_a_tree)
        labels = column.categories
        # Only the missing cells had made these whole numbers floats.
        if had_gaps and all(
            isinstance(c, float) and c.is_integer() and abs(c) < 2**63 for c in labels
        ):
            column = replace(column, categories=tuple(map(int, labels)))
        return column, classes
    values = _exact_numbers(name, raw).astype(np.float64)
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        raise WhytreeError(f"The target {name!r} is {values[row]} in row {row}. It must be finite.")
    return Column(name, "number"), values
