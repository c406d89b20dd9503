"""Reading a table from a file, whose format is told by its content."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whytree.data.dates import ORDERS
from whytree.data.kinds import with_kinds
from whytree.data.layout import Expected
from whytree.data.limits import check_unpacked
from whytree.data.numerals import PLAIN
from whytree.data.records import find_separator, lines_of, split
from whytree.data.sources import checked_names, named
from whytree.data.table import Coded, Notation, Raw, Table, option
from whytree.data.text_table import Grid, Options, TextTable
from whytree.errors import WhytreeError, suggestion
from whytree.files import FilePath, read_bytes

KINDS = ("number", "category", "date")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(rb"(?:\s|%[^\n]*\n)*@relation\s", re.I)
_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*(?:"[^\n]*"\s*:|\})')


def read_table(
    path: FilePath,
    *,
    names: Sequence[str] | None = None,
    header: bool | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    kinds: Mapping[str | int, str] | None = None,
    na_values: Iterable[object] = (),
    skip_lines: Iterable[int] = (),
) -> Table:
    """Read delimited text, xlsx, Parquet, JSON Lines or ARFF, gzipped or not.

    The path `-` is standard input. Each option overrules a guess:

    - `names`: the columns of a file without a header. The last may be left out.
    - `header`: whether there is one, or the line that it is on, counting from 1.
    - `separator`: one character. A space stands for any run of spaces.
    - `encoding`: a name that Python knows, such as "gbk" or "cp1252".
    - `sheet`: a workbook's sheet, by name or by position from 0.
    - `decimal`: "." or ",".
    - `date_order`: "dmy" or "mdy".
    - `kinds`: "number", "category" or "date", by column.
    - `na_values`: cells that mean "missing", besides empty ones.
    - `skip_lines`: the numbers of lines that are no rows, such as a line of units.
    """
    options = Options(
        names,
        header,
        separator,
        encoding,
        sheet,
        decimal,
        date_order,
        kinds or {},
        frozenset(map(str, _several(na_values))),
        frozenset(_several(skip_lines)),
    )
    return read_file(path, options)


def _several(given: Any) -> Any:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def read_file(path: FilePath, options: Options, expected: Expected | None = None) -> Table:
    """`expected` is given for a file that a fitted tree is to read."""
    if not isinstance(path, str | os.PathLike):
        raise WhytreeError(f"read_table takes the path of a file, not {type(path).__name__}.")
    options, is_stdin = _checked(options), os.fspath(path) == "-"
    content = sys.stdin.buffer.read() if is_stdin else read_bytes(path)
    try:
        return _table_from(_unpacked(content), options, expected)
    except WhytreeError as error:
        raise WhytreeError(
            f"Cannot read {'standard input' if is_stdin else path}. {error}"
        ) from None


def _checked(options: Options) -> Options:
    def check(name: str, value: Any, allowed: Sequence[str]) -> None:
        if value is not None and value not in allowed:
            raise WhytreeError(f"{name} cannot be {value!r}. {suggestion(value, allowed)}")

    check("decimal", options.decimal, (".", ","))
    check("date_order", options.date_order, ORDERS)
    if not isinstance(options.kinds, Mapping):
        raise WhytreeError("kinds must be a dict from column to kind.")
    for kind in options.kinds.values():
        check("A kind", kind, KINDS)
    if not all(isinstance(line, int) for line in (options.header or 0, *options.skip_lines)):
        raise WhytreeError("header and skip_lines take line numbers; header also True or False.")
    separator = _SEPARATOR_NAMES.get(str(options.separator), options.separator)
    if separator is not None and not re.fullmatch(r'[^"\r\n\0]', str(separator)):
        raise WhytreeError(f"separator must be one character, or tab or space, not {separator!r}.")
    names = None if options.names is None else checked_names(options.names)
    return replace(options, separator=separator, names=names)


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            while block := stream.read(2**24):
                unpacked.write(block)
                check_unpacked(unpacked.tell(), len(content))
    except (OSError, EOFError, zlib.error) as error:
        raise WhytreeError(f"It is a damaged gzip file ({error}).") from None
    return unpacked.getvalue()


def _table_from(content: bytes, options: Options, expected: Expected | None) -> Table:
    if content.startswith(_WORKBOOK_STARTS):
        from whytree.data.formats import sheet_grid

        sheet = sheet_grid(content, options.sheet)
        return TextTable(lambda _: sheet, options, expected).table()
    if options.sheet is not None:
        raise WhytreeError("sheet is for workbooks, and this is none.")
    if content.startswith(b"PAR1") and b"\0" in content:
        from whytree.data.formats import parquet_table

        return _with_options(parquet_table(content), options)
    text, notes = _in_utf8(content, options.encoding)
    if _ARFF.match(text) or _JSON.match(text):
        from whytree.data.formats import arff_table, json_table

        table = json_table(text) if _JSON.match(text) else arff_table(text, Notation("."))
        return _with_options(replace(table, notes=notes), options)

    def grid_for(expected: Expected | None) -> Grid:
        separator = options.separator or find_separator(text, expected)
        return Grid(lambda: split(lines_of(text), separator), separator, text, notes)

    return TextTable(grid_for, options, expected).table()


def _with_options(table: Table, options: Options) -> Table:
    """For the formats that name their columns and need no layout."""
    if options.separator or options.header not in (None, True) or options.skip_lines:
        raise WhytreeError("separator, header and skip_lines are for delimited text and sheets.")
    notation, missing = Notation(options.decimal, options.date_order), options.na_values

    def load(position: int) -> Raw:
        raw = table.load(position)
        if not isinstance(raw, Coded):
            numbers = [float(value) for value in missing if PLAIN.fullmatch(value)]
            is_numeric = numbers and raw.dtype.kind != "M"
            return np.where(np.isin(raw, numbers), np.nan, raw) if is_numeric else raw
        if missing:
            raw = raw.recoded([None if str(value) in missing else value for value in raw.values])
        return replace(raw, notation=notation)

    read = replace(table, load=load)
    return with_kinds(read if options.names is None else named(read, options.names), options.kinds)


def _in_utf8(content: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text in UTF-8 without a byte order mark, and a note if its encoding is a guess."""
    if encoding is None and _is_utf8(content):
        return content.removeprefix(codecs.BOM_UTF8), ()
    used = encoding or _detected(content)
    try:
        text = content.decode(used).removeprefix("\ufeff")
        in_utf8 = text.encode()
    except LookupError:
        raise WhytreeError(f"There is no text encoding {used!r}.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise WhytreeError(
            f"Line {line} is not {used} text. Correct it, or give the encoding, "
            f"as in {option('encoding', 'gbk')}"
        ) from None
    word = re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", text)
    if encoding or used.lower().startswith("utf") or word is None:
        return in_utf8, ()
    advice = f"If {word[0]!r} is wrong, give the encoding, as in {option('encoding', 'gbk')}"
    return in_utf8, (f"Read the text as {used}. {advice}",)


def _is_utf8(content: bytes) -> bool:
    """Most files are, and chardet takes longer to say so than Polars to parse them."""
    try:
        return b"\0" not in content[:4] and bool(content.isascii() or content.decode())
    except UnicodeError:
        return False


def _detected(content: bytes) -> str:
    import chardet

    # A few damaged bytes in UTF-8 are to be cited, and are no sign of another encoding.
    text = content.decode(errors="replace")
    n_damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) > 10 * n_damaged > 0:
        return "utf-8"
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(content, max_bytes=len(content), encoding_era=era, prefer_superset=True)
    if found["encoding"] is None:
        raise WhytreeError("It is not text, nor a workbook, Parquet or gzip file.")
    return found["encoding"]
