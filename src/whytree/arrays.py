"""Array types named once, and small array helpers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# One element of a structured array. Compiled or not, writing its fields writes the array.
Record: TypeAlias = Any


def record(**fields: str) -> np.dtype[np.void]:
    """A structured dtype with aligned fields."""
    return np.dtype(list(fields.items()), align=True)


def ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, joined end to end."""
    ends = np.cumsum(lengths)
    total = int(ends[-1]) if len(ends) else 0
    joined: Array = np.repeat(starts - (ends - lengths), lengths) + np.arange(total)
    return joined


def offsets(lengths: Array) -> Array:
    """Where each piece starts when pieces of these lengths are laid end to end."""
    starts: Array = np.cumsum(lengths) - lengths
    return starts


def read_only(array: Array) -> Array:
    """A view that cannot be written. The array itself keeps its flags."""
    view = array.view()
    view.flags.writeable = False
    return view
