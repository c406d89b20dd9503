"""A table whose cells are all text, as in a CSV file or a sheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from whytree.arrays import Array
from whytree.data import dates, kinds, numerals
from whytree.data.body import Body, from_delimited, from_records, rows_of
from whytree.data.kinds import with_kinds
from whytree.data.layout import Expected, Layout, Record, find_layout
from whytree.data.schema import Kind
from whytree.data.sifting import Sifted, is_blank, sift
from whytree.data.sources import coded, named
from whytree.data.table import Coded, Notation, Raw, Table, made_up_names


@dataclass(frozen=True)
class Options:
    """What the user said about a file. `read_table` explains each."""

    names: Sequence[str] | None = None
    header: bool | int | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    date_order: str | None = None
    kinds: Mapping[str | int, str] = field(default_factory=dict)
    na_values: frozenset[str] = frozenset()
    skip_lines: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Grid:
    """Rows of text, and the delimited file that they are from, if any."""

    records: Callable[[], Iterator[Record]]
    separator: str | None = None
    content: bytes | None = None
    notes: tuple[str, ...] = ()


class TextTable:
    """A grid, laid out as the options and any fitted tree say."""

    def __init__(
        self,
        grid_for: Callable[[Expected | None], Grid],
        options: Options,
        expected: Expected | None,
    ) -> None:
        self._grid_for, self._options, self._expected = grid_for, options, expected
        self._grid = grid_for(expected)
        self._sample = self._first_records()
        self.layout: Layout = find_layout(self._sample, options.header, options.names, expected)

    def table(self) -> Table:
        header, places = self.layout.header, self._places
        names = made_up_names(len(places))
        if header:
            names = tuple(header[k] or f"Unnamed: {k}" for k in places)
        table = Table(
            names,
            len(self._body.columns[0]) if self._rows is None else len(self._rows),
            lambda k: self._guessed(k, table.names[k]),
            has_names=header is not None,
            as_typed=lambda k: self._kept(self._body.as_text()[places[k]]),
            text=self,
            notes=self._notes(),
        )
        if (given := self._options.names) is not None:
            if header and len(given) == len(names) - 1:
                given = [*given, names[-1]]
            table = named(replace(table, has_names=False), given)
        return with_kinds(table, self._options.kinds)

    def for_tree(self, expected: Expected) -> "TextTable":
        """The same file, laid out with a tree's help. Most files need not be read again."""
        if self._expected is expected:
            return self
        other = TextTable(self._grid_for, self._options, expected)
        if (other._grid.separator, other.layout) == (self._grid.separator, self.layout):
            other._body = self._body
        return other

    def unguessed(self, position: int, kind: Kind) -> Raw:
        """A column's text as typed, unless it is plainly of the kind that is wanted."""
        cast = None if kind == "category" else self._cast(position, kind)
        return self._text(position) if cast is None else cast

    def _guessed(self, position: int, name: str) -> Raw:
        cast = self._cast(position, None)
        if cast is not None:
            return cast
        text = kinds.tidied(self._text(position))
        if not text.values:
            return np.full(len(text), np.nan)
        return kinds.guessed(text, name, is_from_file=True)

    def _cast(self, position: int, kind: Kind | None) -> Array | None:
        column = self._body.columns[self._places[position]]
        if isinstance(column, tuple) or self._options.na_values:
            return None
        from whytree.data.casting import numbers_in, times_in

        column = self._kept(column)
        times = None if kind == "number" else times_in(column)
        if times is not None or kind in ("date", "datetime"):
            return times
        return numbers_in(column, self._notation, may_be_codes=kind is None)

    def _text(self, position: int) -> Coded:
        place, body, rows = self._places[position], self._body, self._rows
        column = body.columns[place]
        if isinstance(column, tuple):
            text = coded(self._kept(column))
        else:
            from whytree.data.frames import coded_by_polars

            is_number = column.dtype.is_numeric()
            text = coded_by_polars(self._kept(body.as_text()[place] if is_number else column))
        missing = self._options.na_values | {""}
        if not missing.isdisjoint(tidy_values := kinds.tidy_all(text.values)):
            pairs = zip(text.values, tidy_values, strict=True)
            text = text.recoded([None if tidy in missing else typed for typed, tidy in pairs])
        lines = body.lines if rows is None else lambda: body.lines()[rows]
        return replace(text, notation=self._notation, lines=lines)

    def _kept(self, column: Any) -> Any:
        if self._rows is None:
            return column
        return [column[k] for k in self._rows] if isinstance(column, tuple) else column[self._rows]

    def _records(self) -> Iterator[Record]:
        skipped = self._options.skip_lines
        return (record for record in self._grid.records() if record[0] not in skipped)

    def _first_records(self) -> list[Record]:
        sample: list[Record] = []
        n_cells, n_filled, header = 0, 0, self._options.header or 0
        for line, row in self._records():
            sample.append((line, row))
            if line > header and any(row):
                n_cells, n_filled = n_cells + len(row), n_filled + 1
            if n_filled >= 200 or (n_cells > 5_000 and n_filled >= 60):
                break
        return sample

    @cached_property
    def _first_rows(self) -> list[Sequence[str]]:
        return [row for _, row in rows_of(self._sample, self.layout)]

    @cached_property
    def _body(self) -> Body:
        grid, options, body = self._grid, self._options, None
        if grid.content and grid.separator and self._first_rows and not options.skip_lines:
            as_numbers = not self._expected and options.decimal != "," and not options.na_values
            notation = self._notation if as_numbers else None
            body = from_delimited(
                grid.content, grid.separator, self.layout, self._first_rows, notation
            )
        return body or from_records(self._records(), self.layout)

    @cached_property
    def _notation(self) -> Notation:
        def agreed(evidence: Callable[[Sequence[str]], str | None], fits: Any) -> str | None:
            columns = [
                [cell for cell in cells if not numerals.is_missing_mark(cell)]
                for cells in zip(*self._first_rows, strict=True)
            ]
            found = {evidence(cells) for cells in columns if all(map(fits, cells))} - {None}
            return found.pop() if len(found) == 1 else None

        return Notation(
            self._options.decimal,
            self._options.date_order,
            self._grid.separator,
            cache(lambda: agreed(numerals.evident_mark, numerals.is_number)),
            cache(lambda: agreed(dates.evident_order, dates.is_date)),
        )

    @cached_property
    def _places(self) -> list[int]:
        """The grid's columns, but for the empty ones that a spreadsheet leaves around a table."""
        header, columns = self.layout.header, self._body.columns
        places = list(range(self.layout.width))
        if header:
            return [k for k in places if header[k] or not is_blank(columns[k]).all()]
        names, expected = self._options.names, self._expected
        widths = {len(names)} if names else expected.widths if expected else {1}
        for end in (-1, 0):
            while len(places) not in widths and is_blank(columns[places[end]]).all():
                places.pop(end)
        return places

    @cached_property
    def _sifted(self) -> Sifted:
        return sift(self._body.columns, self.layout.header, self._expected)

    @property
    def _rows(self) -> Array | None:
        return self._sifted.rows

    def _notes(self) -> tuple[str, ...]:
        count = self.layout.n_titles
        titles = [f"Skipped {count} line{'s' * (count > 1)} of text above the table."]
        return (*self._grid.notes, *titles[:count], *self._sifted.notes)
