"""Gini, entropy and squared error, as scores of tallies."""

import math

import numpy as np

from whytree.arrays import Array, Record
from whytree.engine.records import ABOVE, BELOW, ENTROPY, SQUARED_ERROR, WEIGHT, Rules
from whytree.jit import inline, kernel

# Logarithms would dominate entropy, and most counts are small whole numbers.
TABLE_SIZE = 16384
_COUNTS = np.arange(TABLE_SIZE, dtype=np.float64)
XLOGX = _COUNTS * np.log2(np.maximum(_COUNTS, 1))


@inline
def xlogx(amount: float) -> float:
    if 0 <= amount < TABLE_SIZE and int(amount) == amount:
        return np.float64(XLOGX[int(amount)])
    return amount * math.log2(amount) if amount > 0 else 0.0


@kernel
def split_information(size: float, left: float, missing: float) -> float:
    """In bits, for two branches. Missing rows that join neither count as a third."""
    return xlogx(size) - xlogx(left) - xlogx(size - left - missing) - xlogx(missing)


@inline
def term(criterion: int, amount: float) -> float:
    """What one class's mass, or a sum of deviations, adds to a side's terms."""
    return xlogx(amount) if criterion == ENTROPY else amount * amount


@inline
def side_score(criterion: int, terms: float, mass: float) -> float:
    if criterion == ENTROPY:
        return terms - xlogx(mass)
    return terms / mass if mass > 0 else 0.0


@inline
def pair_score(criterion: int, mass: float, part: float) -> float:
    """The score of a side whose second class, or sum of deviations, is `part`."""
    if criterion == SQUARED_ERROR:
        return side_score(criterion, term(criterion, part), mass)
    part = min(max(part, 0.0), mass)
    return side_score(criterion, term(criterion, part) + term(criterion, mass - part), mass)


@inline
def gain_per_excess(criterion: int, share: float) -> float:
    """The c in: gain <= c * excess^2 * mass / (left mass * right mass).

    It is an equality for Gini and squared error. For entropy it is the chi-squared bound.
    """
    if criterion == ENTROPY:
        return 1 / (math.log(2) * max(share * (1 - share), 1e-300))
    return 1.0 if criterion == SQUARED_ERROR else 2.0


@inline
def sum_of(rules: Rules, tally: Array) -> float:
    """The second class, or the sum of deviations."""
    return np.float64(tally[ABOVE] + tally[BELOW] if rules.criterion == SQUARED_ERROR else tally[1])


@inline
def size_of(rules: Rules, tally: Array) -> float:
    size = 0.0
    for slot in range(1 if rules.criterion == SQUARED_ERROR else len(tally)):
        size += tally[slot]
    return size


@inline
def mass_of(rules: Rules, tally: Array) -> float:
    mass = 0.0
    for slot in range(1 if rules.criterion == SQUARED_ERROR else len(tally)):
        mass += tally[slot] * rules.class_weights[slot]
    return mass


@inline
def terms_of(rules: Rules, tally: Array) -> float:
    if rules.criterion == SQUARED_ERROR:
        return term(rules.criterion, tally[ABOVE] + tally[BELOW])
    terms = 0.0
    for slot in range(len(tally)):
        terms += term(rules.criterion, tally[slot] * rules.class_weights[slot])
    return terms


@inline
def score_of(rules: Rules, tally: Array) -> float:
    return side_score(rules.criterion, terms_of(rules, tally), mass_of(rules, tally))


@inline
def mean_of(rules: Rules, tally: Array, slot: int) -> float:
    """The share of one class, or the mean deviation."""
    if rules.criterion == SQUARED_ERROR:
        return np.float64((tally[ABOVE] + tally[BELOW]) / tally[WEIGHT])
    return np.float64(tally[slot] * rules.class_weights[slot] / mass_of(rules, tally))


@inline
def add_member(rules: Rules, tally: Array, member: Record) -> None:
    tally[member["slot"]] += member["amount"]
    if rules.criterion == SQUARED_ERROR:
        tally[WEIGHT] += member["weight"]


@inline
def clear(tally: Array) -> None:
    for slot in range(len(tally)):
        tally[slot] = 0


@inline
def copy_into(destination: Array, source: Array) -> None:
    for place in range(len(source)):
        destination[place] = source[place]


@inline
def add_tally(tally: Array, other: Array, sign: float) -> None:
    for slot in range(len(tally)):
        tally[slot] += sign * other[slot]
