"""pandas, Polars and Arrow tables, through Narwhals."""

from typing import Any

import narwhals as nw
import numpy as np

from whytree.data.sources import from_distinct, from_objects, without_missing
from whytree.data.table import Coded, Raw, Table, made_up_names
from whytree.errors import WhytreeError


def from_frame(data: Any) -> Table | None:
    """None if `data` is not a data frame."""
    if nw.dependencies.is_pandas_dataframe(data):
        # Narwhals refuses repeated names before we could say which, and wraps slowly.
        has_names = list(data.columns) != list(range(data.shape[1]))
        names = tuple(map(str, data.columns)) if has_names else made_up_names(data.shape[1])
        return Table(names, len(data), lambda k: _from_pandas(data.iloc[:, k], names[k]), has_names)
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise WhytreeError(str(error)) from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    names = tuple(frame.columns)
    return Table(names, len(frame), lambda k: _from_narwhals(frame.get_column(names[k]), names[k]))


def from_series(values: Any, name: str) -> Raw | None:
    """None if `values` is not a series."""
    if nw.dependencies.is_pandas_series(values):
        return _from_pandas(values, name)
    series = nw.from_native(values, series_only=True, pass_through=True)
    return _from_narwhals(series, name) if isinstance(series, nw.Series) else None


def _from_pandas(series: Any, name: str) -> Raw:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return np.asarray(series.array)
    if series.dtype.kind in "iufM":
        return _from_narwhals(nw.from_native(series, series_only=True), name)
    try:
        codes, values = series.factorize()
    except TypeError:
        return from_objects(series.tolist(), name)
    column = Coded(codes, values.tolist())
    return without_missing(column) if series.dtype == "category" else from_distinct(column)


def _from_narwhals(series: nw.Series[Any], name: str) -> Raw:
    dtype = series.dtype
    if dtype.is_numeric():
        is_plain = dtype.is_float() or (dtype.is_integer() and series.null_count() == 0)
        return np.asarray((series if is_plain else series.cast(nw.Float64)).to_numpy())
    if dtype == nw.Date:
        return np.asarray(series.to_numpy(), "datetime64[D]")
    if dtype == nw.Datetime:
        if getattr(dtype, "time_zone", None):
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return np.asarray(series.to_numpy(), "datetime64[us]")
    if dtype in (nw.Categorical, nw.Enum) and not series.implementation.is_pyarrow():
        series = series.cast(nw.String)
    elif dtype != nw.String:
        return from_objects(series.to_list(), name)
    values = series.drop_nulls().unique().to_list()
    if not values:
        return np.full(len(series), np.nan)
    codes = series.replace_strict(values, list(range(len(values))), return_dtype=nw.Int32)
    return without_missing(Coded(codes.fill_null(-1).to_numpy(), values))
