"""Encoding new rows by a tree's schema, which is never guessed afresh."""

import datetime as dt
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whytree.arrays import Array
from whytree.data.cells import Cells, is_viewable, stack_columns, view_matrix
from whytree.data.schema import EPOCH, Column
from whytree.data.sources import from_objects, in_utc, is_missing, plain, to_table
from whytree.data.table import Coded, Raw, Table
from whytree.errors import WhytreeError, listing, suggestion, warn
from whytree.threads import WORTH_THREADS, each

LAST_EXACT_INTEGER = 2**53


def as_numbers(raw: Raw, name: str) -> Array:
    """A column as numbers that a double holds exactly."""
    if isinstance(raw, Coded):
        return raw.mapped([_number(value, name) for value in raw.values], np.nan, np.float64)
    if raw.dtype.kind == "M":
        raise WhytreeError(f"Column {name!r} must hold numbers, not dates.")
    if raw.dtype.kind in "iu" and raw.itemsize == 8 and len(raw):
        widest = max(-int(raw.min()), int(raw.max()))
        if widest > LAST_EXACT_INTEGER and len(np.unique(raw)) > len(np.unique(raw * 1.0)):
            raise WhytreeError(
                f"Column {name!r} has whole numbers beyond 2^53 that are too close to tell apart. "
                "Subtract an offset, ignore the column or name it in categorical_features."
            )
    return raw


def _number(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise WhytreeError(f"Column {name!r} must hold numbers, but has {value!r}.") from None


def encode_moments(column: Column, moments: Array) -> Array:
    unit = "datetime64[D]" if column.kind == "date" else "datetime64[us]"
    return np.where(moments == moments, moments.astype(unit).view(np.int64), np.nan)


def encode_value(column: Column, value: Any, unseen: list[Any]) -> float:
    """One cell. A category never seen in training is added to `unseen`, and counts as missing."""
    if is_missing(value):
        return math.nan
    if column.kind == "number":
        return _number(value, column.name)
    value = plain(value)
    if column.kind == "category":
        code = column.code_of(value if isinstance(value, str | int | float) else str(value))
        if code is None:
            unseen.append(value)
        return math.nan if code is None else code
    try:
        moment = in_utc(dt.datetime.fromisoformat(value) if isinstance(value, str) else value)
        if not isinstance(moment, dt.datetime):
            moment = dt.datetime.combine(moment, dt.time())
    except (TypeError, ValueError):
        raise WhytreeError(f"Column {column.name!r} must hold dates, but has {value!r}.") from None
    step = dt.timedelta(days=1) if column.kind == "date" else dt.timedelta(microseconds=1)
    return float((moment - EPOCH) // step)


def encode_column(column: Column, raw: Raw, unseen: list[Any]) -> Array:
    """A column of cells, by the same rules as `encode_value`."""
    if not isinstance(raw, Coded):
        if column.kind == "number":
            return as_numbers(raw, column.name)
        if column.kind != "category" and raw.dtype.kind == "M":
            return encode_moments(column, raw)
        values, codes = np.unique(raw, return_inverse=True)
        raw = Coded(codes, values.tolist())
    strangers: list[Any] = []
    encoded = [encode_value(column, value, strangers) for value in raw.values]
    if strangers:
        occurring = {raw.values[code] for code in np.unique(raw.codes) if code >= 0}
        unseen += [value for value in strangers if value in occurring]
    return raw.mapped(encoded, np.nan, np.float32 if column.kind == "category" else np.float64)


def report_unseen(unseen: Mapping[str, list[Any]]) -> None:
    found = [f"{name!r} has {listing(values, 5)}" for name, values in unseen.items() if values]
    if found:
        warn(f"Categories never seen in training count as missing: {'; '.join(found)}.")


@dataclass(frozen=True)
class Encoder:
    """Finds a tree's columns in new data, and encodes them."""

    columns: tuple[Column, ...]
    needed: Sequence[int]  # the columns that must be there
    source_names: tuple[str, ...]
    target: Column

    @cached_property
    def _places_by_width(self) -> dict[int, list[int]]:
        """Unnamed data may be laid out as the training table, with or without its target, or hold
        just the tree's columns."""
        own = [column.name for column in self.columns]
        without_target = [name for name in self.source_names if name != self.target.name]
        by_width = {}
        for layout in (self.source_names, without_target, own):
            places = {name: place for place, name in enumerate(layout)}
            by_width[len(layout)] = [places[name] for name in own]
        return by_width

    def places_among(self, width: int) -> list[int]:
        """Where each column is among `width` unnamed values."""
        if width not in self._places_by_width:
            names = listing([column.name for column in self.columns])
            raise WhytreeError(
                f"The data has {width} columns without names, but the tree has "
                f"{len(self.columns)}: {names}."
            )
        return self._places_by_width[width]

    def places_in(self, table: Table) -> list[int]:
        """Where each needed column is in a table. The others get 0."""
        if not table.has_names or (self._was_unnamed and table.find(self.source_names[0]) is None):
            return self.places_among(len(table.names))
        places = [0] * len(self.columns)
        for position in self.needed:
            name = self.columns[position].name
            place = table.find(name)
            if place is None:
                raise WhytreeError(
                    f"The tree tests column {name!r}, which the data lacks. "
                    + suggestion(name, table.names)
                )
            places[position] = place
        return places

    @cached_property
    def _was_unnamed(self) -> bool:
        return all(name == f"x{place}" for place, name in enumerate(self.source_names))

    @cached_property
    def _needs_only_numbers(self) -> bool:
        return all(self.columns[position].kind == "number" for position in self.needed)

    def table(self, data: Any) -> Table:
        """New data as a table."""
        return to_table(data)

    def cells(self, table: Table, threads: int) -> Cells:
        """The needed columns of a table."""
        if table.n_rows == 0:
            return stack_columns([None] * len(self.columns), 0, 1)
        places = self.places_in(table)
        if table.matrix is not None and is_viewable(table.matrix) and self._needs_only_numbers:
            return view_matrix(table.matrix, places)
        unseen: dict[str, list[Any]] = {self.columns[k].name: [] for k in self.needed}

        def encode(position: int) -> Array:
            column = self.columns[position]
            return encode_column(column, table.load(places[position]), unseen[column.name])

        threads = threads if table.n_rows >= WORTH_THREADS else 1
        encoded = dict(zip(self.needed, each(encode, self.needed, threads), strict=True))
        report_unseen(unseen)
        return stack_columns(
            [encoded.get(k) for k in range(len(self.columns))], table.n_rows, threads
        )

    def actual(self, table: Table) -> Raw:
        """The target's cells in a table of new rows."""
        if table.has_names and not (self._was_unnamed and table.find(self.source_names[0]) is None):
            return table.load(table.position(self.target.name, "To score the tree"))
        if self.target.name not in self.source_names or len(table.names) != len(self.source_names):
            raise WhytreeError("To score the tree, the data needs its target column too.")
        return table.load(self.source_names.index(self.target.name))

    def values_of(self, row: Any) -> Callable[[int], Any]:
        """A function from a column's position to its value in one row, as the user gave it."""
        if (isinstance(row, np.ndarray) and row.ndim == 1) or isinstance(row, list | tuple):
            places = self.places_among(len(row))
            return lambda position: row[places[position]]
        if not isinstance(row, Mapping):
            if not hasattr(row, "to_dict") or getattr(row, "ndim", 0) != 1:
                raise WhytreeError(
                    f"A row is a dict or a list of values, not {type(row).__name__}."
                )
            is_unnamed = list(row.index) == list(range(len(row)))
            return self.values_of(row.tolist() if is_unnamed else row.to_dict())
        if all(self.columns[position].name in row for position in self.needed):
            return lambda position: row.get(self.columns[position].name)
        values = list(row.values())
        places = self.places_in(Table(tuple(map(str, row)), 1, lambda _: from_objects([], "")))
        return lambda position: values[places[position]]
