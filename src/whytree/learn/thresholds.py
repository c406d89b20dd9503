"""Placing each threshold in the gap between two training values, and shortening it for reading."""

import sys

import numpy as np

from whytree.arrays import Array

LEAST_DIGITS_SHOWN = 4
MOST_DIGITS_SHOWN_WHOLE = 8
SNAP_TOLERANCE = 1e-12


def _rounded(values: Array, digits: int | Array, rounding: np.ufunc = np.rint) -> Array:
    """To significant digits. Exact powers of ten make each result the double nearest a decimal."""
    places = digits - 1 - np.floor(np.log10(np.abs(values)))
    power = 10.0 ** np.abs(places)
    rounded = np.where(
        places >= 0, rounding(values * power) / power, rounding(values / power) * power
    )
    return np.where(np.abs(places) <= 22, rounded, values)


def midpoints(low: Array, high: Array) -> Array:
    """Halfway, without the noise of binary fractions: 0.15 between 0.1 and 0.2."""
    with np.errstate(all="ignore"):
        middle = np.where(low == -np.inf, -sys.float_info.max, low / 2 + high / 2)
        middle = np.where((low <= middle) & (middle < high), middle, low)
        tidy = _rounded(middle, 15)
    return np.where((low <= tidy) & (tidy < high), tidy, middle) + 0.0


def snapped(middle: Array, high: Array, values: Array) -> Array:
    """C4.5 takes the greatest of all the sorted training `values` that is not above the middle."""
    limits = np.minimum(middle + np.abs(middle) * SNAP_TOLERANCE, np.nextafter(high, -np.inf))
    limits = np.where(np.isfinite(middle), limits, middle)
    return values[np.searchsorted(values, limits, side="right") - 1].astype(np.float64)


def shortened(thresholds: Array, low: Array, high: Array) -> Array:
    """Each threshold with as few digits as keep it in its gap. One that is short already stays."""
    shown = thresholds.copy()
    with np.errstate(all="ignore"):
        left = np.flatnonzero(_rounded(thresholds, MOST_DIGITS_SHOWN_WHOLE) != thresholds)
        whole_digits = np.floor(np.log10(np.abs(thresholds))) + 1
        for digits in range(LEAST_DIGITS_SHOWN, 16):
            for rounding in (np.rint, np.ceil):
                if not len(left):
                    return shown
                # Nothing is saved by rounding 123456.7 to 123500.
                kept = np.where(
                    whole_digits[left] < 16, np.maximum(digits, whole_digits[left]), digits
                )
                short = _rounded(thresholds[left], kept, rounding)
                fits = (low[left] <= short) & (short < high[left])
                shown[left[fits]] = short[fits]
                left = left[~fits]
    return shown
