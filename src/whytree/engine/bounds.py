"""How well any cut inside a bin could score, judging by the bin's tally alone.

Only the rows of bins that could win or tie need sorting, which is what makes a histogram search
exact. `before` and `after` tally everything on either side of the bin.
"""

import math

from whytree.arrays import Array
from whytree.engine.criteria import mass_of, side_score, terms_of, xlogx
from whytree.engine.records import ABOVE, BELOW, ENTROPY, GINI, SQUARED_ERROR, Rules
from whytree.jit import inline


@inline
def bound_apart(rules: Rules, widest: float, before: Array, inside: Array, after: Array) -> float:
    """No cut beats giving each of the bin's rows a leaf of its own."""
    criterion = rules.criterion
    score = side_score(criterion, terms_of(rules, before), mass_of(rules, before))
    score += side_score(criterion, terms_of(rules, after), mass_of(rules, after))
    if criterion == SQUARED_ERROR:
        score += (inside[ABOVE] - inside[BELOW]) * widest
    elif criterion == GINI:
        score += mass_of(rules, inside)
    return score


@inline
def _bound_entropy(rules: Rules, before: Array, inside: Array, after: Array) -> float:
    """The score is convex, so it peaks where whole classes of the bin go left. It is also
    submodular: those classes together gain no more than the sum of what each gains alone."""
    left, right = mass_of(rules, before), mass_of(rules, after) + mass_of(rules, inside)
    masses = xlogx(left) + xlogx(right)
    score = -masses
    for slot in range(len(inside)):
        weight = rules.class_weights[slot]
        on_left, moving, on_right = (
            before[slot] * weight,
            inside[slot] * weight,
            after[slot] * weight,
        )
        stays = xlogx(on_left) + xlogx(on_right + moving)
        score += stays
        if moving > 0:
            moves = xlogx(on_left + moving) + xlogx(on_right)
            score += max(0.0, moves - stays + masses - xlogx(left + moving) - xlogx(right - moving))
    return score


@inline
def _bound_squares(rules: Rules, before: Array, inside: Array, after: Array) -> float:
    """Gini and squared error gain sum(excess^2) * mass / (left mass * right mass), where a slot's
    excess is its amount on the left less its fair share. The bin limits how far that can move."""
    left, middle, right = mass_of(rules, before), mass_of(rules, inside), mass_of(rules, after)
    if min(left, right) <= 0:
        return math.inf
    mass = left + middle + right
    per_mass = 1 / mass
    is_regression = rules.criterion == SQUARED_ERROR
    parent, squares = 0.0, 0.0
    for slot in range(1 if is_regression else len(inside)):
        if is_regression:
            on_left = before[ABOVE] + before[BELOW]
            total = on_left + inside[ABOVE] + inside[BELOW] + after[ABOVE] + after[BELOW]
            fair = total * per_mass
            rise = inside[ABOVE] + max(-fair, 0.0) * middle
            fall = max(fair, 0.0) * middle - inside[BELOW]
        else:
            weight = rules.class_weights[slot]
            on_left, moving = before[slot] * weight, inside[slot] * weight
            total = on_left + moving + after[slot] * weight
            fair = total * per_mass
            rise, fall = (1 - fair) * moving, fair * (middle - moving)
        excess = on_left - fair * left
        reach = max(excess + rise, fall - excess)
        squares += reach * reach
        parent += total * fair
    return parent + squares * mass / min(left * (middle + right), (left + middle) * right)


@inline
def bound_close(rules: Rules, before: Array, inside: Array, after: Array) -> float:
    """A bound that is far tighter than `bound_apart` everywhere but in the end bins."""
    if rules.criterion == ENTROPY:
        return _bound_entropy(rules, before, inside, after)
    return _bound_squares(rules, before, inside, after)
