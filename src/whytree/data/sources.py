"""Every kind of `data` that a user may pass, as a Table."""

import datetime as dt
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from whytree.arrays import Array
from whytree.data.table import Coded, Raw, Table, made_up_names
from whytree.errors import WhytreeError

UNNAMED_TARGET = "target"


def to_table(data: Any, names: Sequence[str] | None = None) -> Table:
    """`names` are for data without any. They may leave out the last column, the target."""
    if isinstance(data, str | os.PathLike):
        from whytree.data.reading import read_table

        return read_table(data, names=names)
    table = _from_memory(data)
    return table if names is None else named(table, names)


def named(table: Table, names: Sequence[str]) -> Table:
    given, width = tuple(str(name) for name in names), len(table.names)
    if table.has_names and given not in (table.names, table.names[:-1]):
        raise WhytreeError("names is for data without a header, and this data names its columns.")
    if len(given) == width - 1:
        given += (table.names[-1] if table.has_names else UNNAMED_TARGET,)
    if len(given) != width:
        raise WhytreeError(f"names has {len(given)} entries, but the data has {width} columns.")
    return replace(table, names=given, has_names=True)


def _from_memory(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, np.ndarray):
        return _from_array(data)
    if isinstance(data, Mapping):
        return _from_columns(data)
    if isinstance(data, list | tuple):
        return _from_rows(data)
    from whytree.data.frames import from_frame

    table = from_frame(data)
    if table is not None:
        return table
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data))
    raise WhytreeError(
        f"Cannot read a table from {type(data).__name__}. Give a path, a data frame, a 2-D array, "
        "a list of rows or of dicts, or a dict of columns."
    )


def _from_array(array: Array) -> Table:
    if array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise WhytreeError(f"An array of data needs 2 dimensions, and this one has {array.ndim}.")
    is_masked = hasattr(array, "mask")
    matrix = array if is_masked else np.asarray(array)
    names = made_up_names(matrix.shape[1])
    return Table(
        names,
        len(matrix),
        lambda k: to_column(matrix[:, k], names[k]),
        has_names=False,
        matrix=None if is_masked else matrix,
    )


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    names, values = tuple(map(str, columns)), list(columns.values())
    for name, column in zip(names, values, strict=True):
        if isinstance(column, str | bytes | Mapping) or not hasattr(column, "__len__"):
            raise WhytreeError(f"Column {name!r} must be a list of values, one for each row.")
        if len(column) != len(values[0]):
            raise WhytreeError(
                f"Column {name!r} has {len(column)} values, but {names[0]!r} has {len(values[0])}."
            )
    return Table(names, len(values[0]) if values else 0, lambda k: to_column(values[k], names[k]))


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        return _from_columns({key: [row.get(key) for row in rows] for key in keys})
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray):
            raise WhytreeError(f"Row {number} must be a list of values, not {type(row).__name__}.")
        if len(row) != len(rows[0]):
            raise WhytreeError(f"Row {number} has {len(row)} values, but row 0 has {len(rows[0])}.")
    names = made_up_names(len(rows[0]) if rows else 0)
    return Table(
        names,
        len(rows),
        lambda k: from_objects([row[k] for row in rows], names[k]),
        has_names=False,
    )


def to_column(values: Any, name: str) -> Raw:
    """One column, from an array, a series or any sequence."""
    if isinstance(values, Coded):
        return values
    if isinstance(values, list | tuple | range):
        return from_objects(values, name)
    if not isinstance(values, np.ndarray):
        from whytree.data.frames import from_series

        column = from_series(values, name)
        if column is not None:
            return column
        values = np.asarray(values)
    if values.ndim != 1:
        raise WhytreeError(f"{name!r} must be one column of values, but has shape {values.shape}.")
    if values.dtype.kind == "b" and not hasattr(values, "mask"):
        return Coded(values.view(np.int8), [False, True])
    if values.dtype.kind in "iufM" and not hasattr(values, "mask"):
        return np.asarray(values)
    return from_objects(values.tolist(), name)


def is_missing(value: Any) -> bool:
    """None, NaN, NaT, pandas' NA and empty text."""
    try:
        return value is None or bool(value != value or value == "")
    except TypeError:
        return True


def plain(value: Any) -> Any:
    """A NumPy scalar as its Python counterpart."""
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def from_objects(cells: Iterable[Any], name: str) -> Raw:
    """Numbers or dates if every known cell is one, else labels."""
    positions: dict[Any, int] = {}
    try:
        codes = np.array([positions.setdefault(cell, len(positions)) for cell in cells], np.int32)
    except TypeError as error:
        raise WhytreeError(
            f"Column {name!r} must hold single values, and has an {error}."
        ) from None
    return from_distinct(Coded(codes, list(positions)))


def from_distinct(column: Coded) -> Raw:
    """The same for cells that are already coded."""
    column = without_missing(column)
    values = column.values
    if all(isinstance(v, numbers.Real | Decimal) and not isinstance(v, bool) for v in values):
        is_whole = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
        if is_whole and column.codes.min(initial=0) >= 0:
            return column.mapped(values, 0, np.int64)
        return column.mapped([float(value) for value in values], np.nan, np.float64)
    if all(isinstance(value, dt.date) for value in values):
        has_time = any(isinstance(value, dt.datetime) for value in values)
        moments = [*map(in_utc, values), None]
        return np.array(moments, "datetime64[us]" if has_time else "datetime64[D]")[column.codes]
    return column


def without_missing(column: Coded) -> Coded:
    """Give the values that mean "missing" the code for it."""
    is_known = [not is_missing(value) for value in column.values]
    values = [plain(value) for value, known in zip(column.values, is_known, strict=True) if known]
    if all(is_known):
        return Coded(column.codes, values)
    renumbered = np.where(is_known, np.cumsum(is_known) - 1, -1).tolist()
    return Coded(column.mapped(renumbered, -1, np.int32), values)


def in_utc(moment: dt.date) -> dt.date:
    if isinstance(moment, dt.datetime) and moment.tzinfo is not None:
        return moment.astimezone(dt.UTC).replace(tzinfo=None)
    return moment
