"""A table as the user gave it, before anything is known about its role in a tree."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from whytree.arrays import Array
from whytree.errors import WhytreeError, suggestion


@dataclass(frozen=True)
class Coded:
    """A column of labels, as positions in a list of its distinct values. -1 is missing."""

    codes: Array
    values: list[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Coded":
        return Coded(self.codes[rows], self.values)

    def mapped(self, replacements: Sequence[float], missing: float, dtype: type) -> Array:
        """Each cell replaced by the entry for its value."""
        return np.array([*replacements, missing], dtype).take(self.codes)


# An array holds numbers (NaN is missing) or datetime64 (NaT is).
Raw: TypeAlias = Array | Coded


@dataclass(frozen=True)
class Table:
    """Named columns of equal length, each converted only when asked for."""

    names: tuple[str, ...]
    n_rows: int
    load: Callable[[int], Raw]
    has_names: bool = True  # else the names are made up, and columns go by position
    matrix: Array | None = None  # if set, its columns are the table's

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            raise WhytreeError(f"More than one column is named {name!r}. Rename one of them.")

    def find(self, name: str) -> int | None:
        """A column's position, by its name or else by its name in another letter case."""
        if name in self.names:
            return self.names.index(name)
        similar = [k for k, own in enumerate(self.names) if own.casefold() == name.casefold()]
        return similar[0] if len(similar) == 1 else None

    def position(self, column: str | int, role: str) -> int:
        """The position of a column that the setting `role` gives by name or by position."""
        if isinstance(column, str):
            found = self.find(column)
            if found is None:
                advice = suggestion(column, self.names)
                raise WhytreeError(f"{role}: there is no column {column!r}. {advice}")
            return found
        if not -len(self.names) <= column < len(self.names):
            raise WhytreeError(f"{role}: there is no column {column} among {len(self.names)}.")
        return int(column) % len(self.names)

    def take(self, rows: Array) -> "Table":
        """Only these rows."""
        return replace(self, n_rows=len(rows), load=lambda k: self.load(k)[rows], matrix=None)


def made_up_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(count))
