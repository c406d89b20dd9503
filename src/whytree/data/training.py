"""From a table to what a learner needs: a schema, encoded cells, targets and weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from whytree.arrays import Array
from whytree.data.cells import Cells, is_viewable, stack_columns, view_matrix
from whytree.data.encoding import as_numbers, encode_moments
from whytree.data.schema import Column, Value, in_words, sort_key
from whytree.data.sources import to_column
from whytree.data.table import Coded, Raw, Table
from whytree.errors import WhytreeError
from whytree.threads import WORTH_THREADS, each

FEW_WHOLE_NUMBERS = 10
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
    if table.n_rows == 0:
        raise WhytreeError("The data has no rows.")
    target_at, target_name, target = target_of(table, roles.target)
    weight_at, weights = weights_of(table, roles.sample_weight)
    ignored = {table.position(column, "ignore") for column in roles.ignore}
    positions = [k for k in range(len(table.names)) if k not in (target_at, weight_at, *ignored)]
    if not positions:
        raise WhytreeError(f"The data has no column to predict {target_name!r} from.")
    categorical = {table.position(column, "categorical_features") for column in roles.categorical}

    is_kept = ~missing_cells(target)
    notes = []
    if not is_kept.any():
        raise WhytreeError(f"The target {target_name!r} is missing in every row.")
    if not is_kept.all():
        count = int((~is_kept).sum())
        rows_were = "1 row was" if count == 1 else f"{count:,} rows were"
        notes.append(f"{rows_were} left out because {target_name!r} is missing.")
    if weights is not None:
        is_kept &= weights > 0
        if not is_kept.any():
            raise WhytreeError("sample_weight: the weights of all rows with a target are zero.")
    source, rows = table, None if is_kept.all() else np.flatnonzero(is_kept)
    if rows is not None:
        table, target = table.take(rows), target[rows]
        weights = None if weights is None else weights[rows]

    def encode(position: int) -> tuple[Column, Array]:
        raw = table.load(position)
        is_category = position in categorical or (
            roles.few_numbers_are_categories and has_few_whole_numbers(raw)
        )
        return _encode_column(table.names[position], raw, is_category)

    threads = threads if table.n_rows >= WORTH_THREADS else 1
    columns, encoded = zip(*each(encode, positions, threads), strict=True)
    if table.matrix is not None and is_viewable(table.matrix) and _are_numbers(columns):
        cells = view_matrix(table.matrix, positions)
    else:
        cells = stack_columns(encoded, table.n_rows, threads)
    task = "classification" if target_at in categorical and roles.task == "auto" else roles.task
    target_column, targets = _encode_target(target_name, target, task)
    return Training(
        columns,
        target_column,
        cells,
        targets,
        weights,
        source.names,
        rows,
        source.n_rows,
        tuple(notes),
    )


def _are_numbers(columns: Sequence[Column]) -> bool:
    return all(column.kind == "number" for column in columns)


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


def target_of(table: Table, target: Any) -> tuple[int | None, str, Raw]:
    """The target's position if it is in the table, its name and its cells."""
    position, values = column_or_values(table, -1 if target is None else target, "target")
    if position is not None:
        return position, table.names[position], values
    name = getattr(target, "name", None)
    name = name if isinstance(name, str) and name else "y"
    while name in table.names:
        name += "_"
    return None, name, values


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


def has_few_whole_numbers(raw: Raw) -> bool:
    if isinstance(raw, Coded) or raw.dtype.kind == "M":
        return False
    # The first rows settle it for nearly every column that is not of this kind.
    for part in (raw[:200], raw):
        values = _distinct(part).values
        if len(values) > FEW_WHOLE_NUMBERS or not all(float(v).is_integer() for v in values):
            return False
    return True


def _distinct(array: Array) -> Coded:
    """An array's distinct values, without sorting it if they are small whole numbers."""
    array = np.ascontiguousarray(array)
    if array.dtype.kind != "M" and (least := array.min()) > -(2**16) and array.max() < 2**16:
        whole = array.astype(np.intp, copy=False)
        if array.dtype.kind != "f" or (whole == array).all():
            origin = min(int(least), 0)
            places = whole - origin if origin else whole
            is_present = np.bincount(places) > 0
            values = (np.flatnonzero(is_present) + origin).astype(array.dtype).tolist()
            codes = places if is_present.all() else (np.cumsum(is_present) - 1).take(places)
            return Coded(codes, values)
    is_known = array == array
    distinct, codes = np.unique(array[is_known], return_inverse=True)
    all_codes = np.full(len(array), -1)
    all_codes[is_known] = codes
    return Coded(all_codes, distinct.tolist())


def _categories(name: str, raw: Raw) -> tuple[tuple[Value, ...], Coded, list[int]]:
    """The sorted values that occur, the coded cells, and each code's place among those values."""
    coded = raw if isinstance(raw, Coded) else _distinct(raw)
    values = [v if isinstance(v, str | int | float) else str(v) for v in coded.values]
    if len({"text" if isinstance(v, str) else isinstance(v, bool) for v in values}) > 1:
        values = [in_words(value) for value in values]
    occurs = np.zeros(len(values) + 1, np.bool_)
    occurs[coded.codes] = True
    present = sorted({v for v, seen in zip(values, occurs, strict=False) if seen}, key=sort_key)
    if any(isinstance(value, float) and math.isinf(value) for value in present):
        raise WhytreeError(f"Column {name!r} holds infinity, which cannot be a category.")
    places = {value: place for place, value in enumerate(present)}
    return tuple(present), coded, [places.get(value, 0) for value in values]


def _encode_column(name: str, raw: Raw, is_category: bool) -> tuple[Column, Array]:
    if isinstance(raw, Coded) or is_category:
        values, coded, places = _categories(name, raw)
        tidy = tuple(int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
        return Column(name, "category", tidy), coded.mapped(places, np.nan, np.float32)
    if raw.dtype.kind == "M":
        is_date = (raw.astype("datetime64[D]") == raw)[raw == raw].all()
        column = Column(name, "date" if is_date else "datetime")
        return column, encode_moments(column, raw)
    return Column(name, "number"), as_numbers(raw, name)


def _encode_target(name: str, raw: Raw, task: str) -> tuple[Column, Array]:
    if task == "auto":
        is_numeric = not isinstance(raw, Coded) and raw.dtype.kind != "M"
        task = "regression" if is_numeric and not has_few_whole_numbers(raw) else "classification"
    if task == "classification":
        classes, coded, places = _categories(name, raw)
        return Column(name, "category", classes), coded.mapped(places, 0, np.uint32)
    values = as_numbers(raw, name).astype(np.float64)
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        raise WhytreeError(f"The target {name!r} is {values[row]} in row {row}. It must be finite.")
    return Column(name, "number"), values
