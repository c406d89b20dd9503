"""The one scan: the best cut in a sorted list, whether its entries are rows, bins or categories."""

import math

from whytree.arrays import Array, Record
from whytree.engine.criteria import (
    copy_into,
    mass_of,
    score_of,
    side_score,
    size_of,
    term,
    terms_of,
    xlogx,
)
from whytree.engine.records import (
    ABOVE,
    BELOW,
    BY_GAIN,
    BY_QUINLAN,
    KNOWN,
    LEARN_SIDE,
    MISSING,
    NEARLY,
    NO_GAIN,
    NOTHING,
    RUNNING,
    SQUARED_ERROR,
    WEIGHT,
    Focus,
    Points,
    Rules,
    ScanSpace,
    key_of,
    place_of,
)
from whytree.jit import inline, kernel


@inline
def _sweep(
    rules: Rules, entries: Array, members: Array, tally: Array, is_backward: bool, swept: Array
) -> None:
    """Record the side that grows from `tally` as it takes in the entries, from either end.

    Each side is summed from its own end, so that no subtraction can cancel a light side away.
    """
    criterion, class_weights = rules.criterion, rules.class_weights
    size, mass, terms = size_of(rules, tally), mass_of(rules, tally), terms_of(rules, tally)
    place, step = (len(entries) - 1, -1) if is_backward else (0, 1)
    if criterion == SQUARED_ERROR:
        deviation = tally[ABOVE] + tally[BELOW]
        for count in range(len(entries)):
            member = members[place_of(entries[place_of(place + step * count)])]
            size += member["weight"]
            deviation += member["amount"]
            swept[count]["score"] = side_score(criterion, term(criterion, deviation), size)
            swept[count]["size"] = size
            if rules.is_monotonic:
                swept[count]["mean"] = deviation / size
    elif len(tally) == 2:
        # Two sums fit in registers, which halves the time of the commonest case.
        first_weight, second_weight = class_weights[0], class_weights[1]
        first, second = tally[0], tally[1]
        for count in range(len(entries)):
            member = members[place_of(entries[place_of(place + step * count)])]
            to_second = member["amount"] * member["slot"]
            first += member["amount"] - to_second
            second += to_second
            first_mass, second_mass = first * first_weight, second * second_weight
            terms = term(criterion, first_mass) + term(criterion, second_mass)
            swept[count]["score"] = side_score(criterion, terms, first_mass + second_mass)
            swept[count]["size"] = first + second
            if rules.is_monotonic:
                swept[count]["mean"] = second_mass / (first_mass + second_mass)
    else:
        for count in range(len(entries)):
            member = members[place_of(entries[place_of(place + step * count)])]
            slot, amount = member["slot"], member["amount"]
            before, class_weight = tally[slot], class_weights[slot]
            tally[slot] = before + amount
            terms += term(criterion, (before + amount) * class_weight) - term(
                criterion, before * class_weight
            )
            size += amount
            mass += amount * class_weight
            swept[count]["score"] = side_score(criterion, terms, mass)
            swept[count]["size"] = size


@inline
def _keeps_order(focus: Focus, direction: int, left: float, right: float) -> bool:
    """Whether two sides' means respect a monotonic constraint and the node's bounds."""
    least, greatest = focus.mean + min(left, right), focus.mean + max(left, right)
    return direction * (right - left) >= 0 and focus.lower <= least and greatest <= focus.upper


@kernel
def best_cut(
    rules: Rules,
    focus: Focus,
    entries: Array,
    members: Array,
    space: ScanSpace,
    missing_child: int,
    min_side: float,
    direction: int,
) -> tuple[float, int, int]:
    """The best score, the last entry before that cut, and the number of admissible cuts.

    The missing rows join `missing_child`, or neither side if that is -1.
    """
    last = len(entries) - 1
    for child in range(2):
        running = space.tallies[RUNNING]
        copy_into(running, space.tallies[MISSING if child == missing_child else NOTHING])
        swept = space.backward if child else space.forward
        _sweep(rules, entries[child : last + child], members, running, child == 1, swept)
    best, to_beat, best_place, n_cuts = NO_GAIN, NO_GAIN, -1, 0
    for place in range(last):
        left, right = space.forward[place], space.backward[place_of(last - 1 - place)]
        is_cut = key_of(entries[place]) != key_of(entries[place + 1])
        is_admissible = is_cut & (min(left["size"], right["size"]) >= min_side)
        n_cuts += int(is_admissible)
        score = left["score"] + right["score"] if is_admissible else NO_GAIN
        if score > to_beat and (
            direction == 0 or _keeps_order(focus, direction, left["mean"], right["mean"])
        ):
            best, to_beat, best_place = score, score + focus.tolerance, place
    return best, best_place, n_cuts


@inline
def _min_side(rules: Rules, known: Array) -> float:
    """C4.5 asks for a tenth of an average class on each side, up to 25 rows."""
    if rules.selection != BY_QUINLAN:
        return rules.min_leaf * NEARLY
    return max(rules.min_leaf, min(25.0, 0.1 * size_of(rules, known) / len(known))) * NEARLY


@kernel
def search_threshold(
    rules: Rules,
    focus: Focus,
    entries: Array,
    members: Array,
    space: ScanSpace,
    direction: int,
    candidate: Record,
) -> None:
    """Fill in a numeric column's candidate from its known entries and KNOWN and MISSING tallies.

    A `place` at the last entry stands for the test "is missing".
    """
    known, missing = space.tallies[KNOWN], space.tallies[MISSING]
    known_size, missing_size = size_of(rules, known), size_of(rules, missing)
    learns_side = rules.missing == LEARN_SIDE and missing_size > 0
    min_side = _min_side(rules, known)
    best, best_place, n_cuts = NO_GAIN, -1, 0
    for trial in range(2 if learns_side else 1):
        child = 1 - trial if learns_side else -1
        score, place, n_cuts = best_cut(
            rules, focus, entries, members, space, child, min_side, direction
        )
        is_lower_tie = score >= best - focus.tolerance and 0 <= place < best_place
        if score > best + focus.tolerance or is_lower_tie:
            best, best_place = score, place
            left, right = space.forward[place], space.backward[len(entries) - 2 - place]
            candidate["missing_child"] = child
            if direction:
                candidate["middle"] = focus.mean + (left["mean"] + right["mean"]) / 2
            if rules.selection != BY_GAIN:
                parts = xlogx(left["size"]) + xlogx(right["size"]) + xlogx(missing_size)
                candidate["split_information"] = xlogx(focus.weight) - parts
    if learns_side and min(known_size, missing_size) >= min_side:
        score = score_of(rules, known) + score_of(rules, missing)
        if score > best + focus.tolerance:
            best, best_place = score, len(entries) - 1
            candidate["missing_child"] = 1
    gain = best - (focus.score if learns_side or missing_size == 0 else score_of(rules, known))
    if rules.selection == BY_QUINLAN and n_cuts:
        # The cost of saying which cut was chosen.
        gain -= math.log2(n_cuts)
        gain = gain if gain > focus.tolerance else NO_GAIN
    candidate["gain"], candidate["place"] = gain, best_place


@inline
def add_point(
    rules: Rules, points: Points, count: int, key: int, value: float, tally: Array
) -> int:
    """Append a tally to a list as members of one key. Returns the list's new length."""
    is_regression = rules.criterion == SQUARED_ERROR
    for slot in range(1 if is_regression else len(tally)):
        member = points.members[count]
        member["slot"], member["weight"] = slot, tally[slot]
        member["amount"] = tally[ABOVE] + tally[BELOW] if is_regression else tally[slot]
        points.entries[count], points.values[count] = key << 32 | count, value
        count += int(tally[WEIGHT if is_regression else slot] > 0)
    return count
