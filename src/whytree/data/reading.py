"""Reading a table from a file."""

import csv
from collections.abc import Sequence

import polars as pl

from whytree.data.frames import from_series
from whytree.data.sources import named
from whytree.data.table import Raw, Table, made_up_names
from whytree.errors import WhytreeError
from whytree.files import FilePath, read_bytes


def read_table(path: FilePath, *, names: Sequence[str] | None = None) -> Table:
    """Read a CSV or TSV file, with or without a header."""
    content = read_bytes(path)
    sample = content[:65536].decode(errors="ignore").rpartition("\n")[0]
    separator = "\t" if "\t" in sample.partition("\n")[0] else ","
    try:
        cells = pl.read_csv(content, separator=separator, has_header=False, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise WhytreeError(f"Cannot read {path}: {error}") from None
    first = tuple(cell or "" for cell in cells.row(0))
    if names is not None:
        has_header = first[: len(names)] == tuple(names)
    else:
        repeats = any(cell in cells[1:, k] for k, cell in enumerate(first))
        has_header = not repeats or csv.Sniffer().has_header(sample)
    body = cells[1:] if has_header else cells

    def load(position: int) -> Raw:
        text = body[:, position]
        for dtype in (pl.Int64, pl.Float64):
            numbers = text.cast(dtype, strict=False)
            if numbers.null_count() == text.null_count():
                return numbers.to_numpy()
        column = from_series(text, text.name)
        assert column is not None
        return column

    table = Table(first if has_header else made_up_names(len(first)), len(body), load, has_header)
    return table if names is None else named(table, names)
