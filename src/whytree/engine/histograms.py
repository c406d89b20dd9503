"""A large node's columns as histograms, and the few rows inside bins that need a closer look."""

from whytree.arrays import Array
from whytree.data.cells import cell
from whytree.engine.bounds import bound_apart, bound_close
from whytree.engine.criteria import add_member, add_tally, clear, copy_into, score_of, size_of
from whytree.engine.records import (
    INSIDE,
    KNOWN,
    LEARN_SIDE,
    LEFT,
    MISSING,
    MOST_BINS,
    RIGHT,
    SQUARED_ERROR,
    WEIGHT,
    Data,
    Focus,
    Points,
    Rules,
    SortSpace,
    code_in,
    place_of,
)
from whytree.engine.scan import add_point
from whytree.engine.sorting import sort_items
from whytree.jit import inline, kernel

STRETCH = 8
CHUNK = 1024  # members counted at a time, so that they stay in the fastest cache


@inline
def _count_four(
    is_regression: bool, chunk: Array, words: Array, lanes: Array, histogram: Array
) -> None:
    firsts = lanes[0], lanes[1], lanes[2], lanes[3]
    for place in range(len(chunk)):
        word, slot = words[place], chunk[place]["slot"]
        weight, amount = chunk[place]["weight"], chunk[place]["amount"]
        for lane in range(4):
            code = place_of(firsts[lane] + code_in(word, lane))
            histogram[code, slot] += amount
            if is_regression:
                histogram[code, WEIGHT] += weight


@kernel
def count_bins(rules: Rules, data: Data, members: Array, words: Array, histogram: Array) -> None:
    """Tally a node's members in every column's bins. `histogram` is [bin, slot]."""
    for code in range(len(histogram)):
        clear(histogram[code])
    for start in range(0, len(members), CHUNK):
        chunk = members[start : start + CHUNK]
        for four in range(len(data.codes)):
            # In a loop of their own, the scattered reads wait for memory together.
            codes = data.codes[four]
            for place in range(len(chunk)):
                words[place] = codes[chunk[place]["row"]]
            _count_four(rules.criterion == SQUARED_ERROR, chunk, words, data.lanes[four], histogram)
        if data.is_cancelled[0]:
            return
    for column in range(len(data.columns)):
        first_bin, n_bins = data.columns[column]["first_bin"], data.columns[column]["n_bins"]
        for place in range(len(members) if n_bins > MOST_BINS else 0):
            value = cell(data.cells, column, members[place]["row"])
            code = int(value) if value == value else n_bins
            add_member(rules, histogram[first_bin + code], members[place])


@kernel
def mark_promising(
    rules: Rules,
    focus: Focus,
    bins: Array,
    is_mixed: Array,
    tallies: Array,
    gain: float,
    is_promising: Array,
) -> bool:
    """Mark the bins inside which a cut might reach `gain`, and say whether there are any."""
    learns_side = rules.missing == LEARN_SIDE and size_of(rules, tallies[MISSING]) > 0
    base = focus.score if learns_side else score_of(rules, tallies[KNOWN])
    target = base + gain
    before, inside, after = tallies[LEFT], tallies[INSIDE], tallies[RIGHT]
    clear(is_promising)
    found = False
    for missing_child in range(2 if learns_side else 1):
        clear(before)
        copy_into(after, tallies[KNOWN])
        if learns_side:
            add_tally(tallies[LEFT + missing_child], tallies[MISSING], 1.0)
        code = n_in_doubt = 0
        while code < len(bins) - 1:
            # Most stretches of several bins can be dismissed as one.
            stop = min(code + (1 if code < n_in_doubt else STRETCH), len(bins) - 1)
            for slot in range(len(inside)):
                total = 0.0
                for part in range(code, stop):
                    total += bins[place_of(part), slot]
                inside[slot], after[slot] = total, after[slot] - total
            is_in_doubt = (
                (stop > code + 1 or is_mixed[code])
                and size_of(rules, inside) > 0
                and bound_close(rules, before, inside, after) >= target
                and bound_apart(rules, focus.widest, before, inside, after) >= target
            )
            if is_in_doubt and stop > code + 1:
                add_tally(after, inside, 1.0)
                n_in_doubt = stop
                continue
            if is_in_doubt:
                is_promising[code] = found = True
            add_tally(before, inside, 1.0)
            code = stop
    return found


@kernel
def sort_promising(
    data: Data, column: int, members: Array, is_promising: Array, space: SortSpace
) -> int:
    """Sort the members that lie in marked bins, and return their number."""
    codes, items, count = data.codes[column >> 2], space.items, 0
    for place in range(len(members)):
        if is_promising[code_in(codes[members[place]["row"]], column)]:
            items[count]["place"] = place
            count += 1
    for place in range(count):
        items[place]["value"] = cell(data.cells, column, members[items[place]["place"]]["row"])
    sort_items(space, count)
    return count


@kernel
def list_bins(
    rules: Rules, bins: Array, tops: Array, members: Array, items: Array, points: Points
) -> int:
    """List a column's bins in order. Those with rows among the sorted `items` go in row by row."""
    length, key, n_listed = 0, 0, 0
    for code in range(len(bins) - 1):
        first_item = n_listed
        while n_listed < len(items) and items[n_listed]["value"] <= tops[code]:
            value = items[n_listed]["value"]
            key += int(n_listed == first_item or value != points.values[length - 1])
            points.members[length] = members[items[n_listed]["place"]]
            points.entries[length], points.values[length] = key << 32 | length, value
            length += 1
            n_listed += 1
        if n_listed == first_item:
            key += 1
            length = add_point(rules, points, length, key, tops[code], bins, code)
    return length
