"""Which column's candidate wins."""

from whytree.arrays import Array
from whytree.engine.records import BY_GAIN, BY_QUINLAN, NO_GAIN, Focus, Rules
from whytree.jit import inline, kernel

# In bits per row, how far below the average gain C4.5 still considers a candidate.
AVERAGE_ALLOWANCE = 0.001
# In bits per row, the gain below which ID3 stops.
NEGLIGIBLE_GAIN = 1e-6


@kernel
def best_by_gain(candidates: Array, tolerance: float) -> int:
    """The first of the best candidates not yet taken, or -1."""
    best, to_beat = -1, NO_GAIN
    for column in range(len(candidates)):
        if candidates[column]["gain"] > to_beat and not candidates[column]["is_taken"]:
            best, to_beat = column, candidates[column]["gain"] + tolerance
    return best


@inline
def _least_gain_for_quinlan(focus: Focus, columns: Array, candidates: Array) -> float:
    """About the average gain. A ratio alone would favour splits that part off very few rows."""
    total, count = 0.0, 0
    for column in range(len(candidates)):
        if candidates[column]["gain"] > NO_GAIN and not columns[column]["is_many_valued"]:
            total += candidates[column]["gain"]
            count += 1
    return total / count - AVERAGE_ALLOWANCE * focus.weight if count else -NO_GAIN


@inline
def _best_by_ratio(candidates: Array, least_gain: float, tolerance: float) -> int:
    best, best_ratio = -1, 0.0
    for column in range(len(candidates)):
        gain, information = candidates[column]["gain"], candidates[column]["split_information"]
        if gain >= least_gain and information > 0 and gain > best_ratio * information + tolerance:
            best, best_ratio = column, gain / information
    return best


@kernel
def choose_column(rules: Rules, focus: Focus, columns: Array, candidates: Array, depth: int) -> int:
    """The column to split on, or -1 for a leaf."""
    for column in range(len(columns)):
        if columns[column]["forced_depth"] == depth and candidates[column]["gain"] > NO_GAIN:
            return column
    if rules.selection == BY_GAIN:
        best = best_by_gain(candidates, focus.tolerance)
    else:
        is_quinlan = rules.selection == BY_QUINLAN
        least_gain = _least_gain_for_quinlan(focus, columns, candidates) if is_quinlan else 0.0
        best = _best_by_ratio(candidates, least_gain, focus.tolerance)
    if best < 0 or candidates[best]["gain"] < rules.min_gain - focus.tolerance:
        return -1
    # CART goes on: a split may gain nothing itself and still open the way to gains, as in XOR.
    is_id3 = rules.is_multiway and rules.selection != BY_QUINLAN
    return -1 if is_id3 and candidates[best]["gain"] < NEGLIGIBLE_GAIN * focus.mass else best
