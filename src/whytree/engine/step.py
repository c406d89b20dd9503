"""The loop that grows a subtree, a node at a time, inside a job's arrays."""

import math
from typing import NamedTuple

from whytree.arrays import Array, Record, record
from whytree.engine.criteria import add_tally, clear, copy_into
from whytree.engine.histograms import count_bins
from whytree.engine.partition import (
    STRETCH_FIELDS,
    Parts,
    assign_branches,
    claim_members,
    narrow_to_branch,
    partition_lists,
    partition_members,
    weigh_branches,
)
from whytree.engine.records import (
    DIVIDE_ROW,
    LEARN_SIDE,
    NEARLY,
    TOTAL,
    Data,
    Focus,
    Rules,
    Search,
)
from whytree.engine.search import search_columns
from whytree.engine.selection import best_by_gain, choose_column
from whytree.engine.sorting import sort_column
from whytree.engine.summary import summarise
from whytree.engine.surrogates import AGREEMENT_TIE, MOST_SURROGATES, search_surrogates
from whytree.jit import inline, kernel
from whytree.model.nodes import (
    DIVIDE,
    EACH_VALUE,
    REVERSED,
    SUBSETS,
    THRESHOLD,
    child_of,
)

# A node that waits its turn. It may overwrite the lists from `first_entry` and the histograms from
# `slot`, because whatever waits below it on the stack lies before those.
PENDING = record(
    **STRETCH_FIELDS,
    node="i8",
    depth="i8",
    first_entry="i8",
    slot="i8",
    is_sorted="?",
    has_histogram="?",
    lower="f8",
    upper="f8",
)
# The most that one node can add is `most_children` nodes, `most_tests` and `most_sides`.
STATE = record(
    n_pending="i8",
    n_nodes="i8",
    n_tests="i8",
    n_sides="i8",
    most_children="i8",
    most_tests="i8",
    most_sides="i8",
    finished_weight="f8",
)


class Grown(NamedTuple):
    """The nodes made so far."""

    nodes: Array
    tallies: Array
    tests: Array
    sides: Array


class Work(NamedTuple):
    state: Array
    pending: Array  # a stack
    current: Array  # the one taken off it
    members: Array
    lists: Array  # [column, entry]
    histograms: Array  # [slot, bin, tally]


class SurrogateSpace(NamedTuple):
    candidates: Array
    sides: Array


@inline
def _has_room(work: Work, grown: Grown) -> bool:
    state = work.state[0]
    task = work.pending[state["n_pending"] - 1]
    return bool(
        state["n_pending"] + state["most_children"] <= len(work.pending)
        and state["n_nodes"] + state["most_children"] <= len(grown.nodes)
        and state["n_tests"] + state["most_tests"] <= len(grown.tests)
        and state["n_sides"] + state["most_sides"] <= len(grown.sides)
        and task["slot"] + 2 <= len(work.histograms)
        and claim_members(task, work.members)
    )


@inline
def _wants_sorting(rules: Rules, data: Data, count: int, depth: int) -> bool:
    """Sorting is paid for once and serves every level below, so it suits deep subtrees best."""
    if data.codes.shape[1] == 0:
        return True
    return count * 5 <= data.most_to_sort * min(5, rules.max_depth - depth)


@kernel
def _add_test(
    about: Record,
    column: int,
    is_multiway: bool,
    candidate: Record,
    sides: Array,
    scale: float,
    state: Record,
    grown: Grown,
) -> None:
    test = grown.tests[state["n_tests"]]
    test["column"], test["score"] = column, max(candidate["gain"], 0.0) / scale
    test["first_side"], test["n_sides"] = state["n_sides"], candidate["n_sides"]
    if about["is_category"]:
        test["kind"] = EACH_VALUE if is_multiway else SUBSETS
        test["threshold"] = test["high"] = 0.0
    else:
        test["kind"] = REVERSED if candidate["is_reversed"] else THRESHOLD
        test["threshold"], test["high"] = candidate["low"], candidate["high"]
    copy_into(grown.sides[state["n_sides"] :], sides[about["first_bin"] :][: candidate["n_sides"]])
    state["n_tests"] += 1
    state["n_sides"] += candidate["n_sides"]
    candidate["is_taken"] = True


@kernel
def _add_best_tests(
    columns: Array,
    is_multiway: bool,
    candidates: Array,
    sides: Array,
    most: int,
    scale: float,
    tolerance: float,
    state: Record,
    grown: Grown,
) -> int:
    """Record the best few candidates not yet taken, and return how many there were."""
    for count in range(most):
        column = best_by_gain(candidates, tolerance)
        if column < 0:
            return count
        about, candidate = columns[column], candidates[column]
        _add_test(about, column, is_multiway, candidate, sides, scale, state, grown)
    return most


@inline
def _place_missing(data: Data, link: Record, grown: Grown, members: Array, parts: Parts) -> None:
    """Give a branch to the members that the primary test had no answer for."""
    for place in range(len(members)):
        if parts.branches[place] == link["n_children"]:
            row = members[place]["row"]
            parts.branches[place] = child_of(link, grown.tests, grown.sides, data.cells, row)
    weigh_branches(members, int(link["n_children"]), parts)


@inline
def _add_children(
    work: Work, grown: Grown, task: Record, parts: Parts, direction: int, middle: float
) -> None:
    """Make each child a leaf, and put those that have members on the stack."""
    state, link = work.state[0], grown.nodes[task["node"]]
    n_children = int(link["n_children"])
    link["first_child"] = state["n_nodes"]
    state["n_nodes"] += n_children
    # The smaller of two is taken first, which keeps the stack and its histograms few.
    is_reversed = n_children == 2 and 2 * int(parts.starts[1]) < parts.starts[2]
    for turn in range(n_children):
        branch = 1 - turn if is_reversed else turn
        node = link["first_child"] + branch
        clear(grown.tallies[node])
        if parts.starts[branch] == parts.starts[branch + 1]:
            continue
        work.pending[state["n_pending"]] = work.current[0]
        child = work.pending[state["n_pending"]]
        state["n_pending"] += 1
        child["node"], child["depth"], child["has_histogram"] = node, task["depth"] + 1, False
        narrow_to_branch(child, parts, n_children, branch)
        if child["shared_start"] < child["shared_stop"]:
            child["is_sorted"] = False
        elif task["is_sorted"]:
            child["first_entry"] += int(parts.starts[branch])
        if direction * (2 * branch - 1) > 0:
            child["lower"] = middle
        elif direction:
            child["upper"] = middle


@inline
def _pass_histograms_down(rules: Rules, data: Data, work: Work, words: Array) -> None:
    """Count the smaller of two children. The larger is what then remains of the parent."""
    n_pending = work.state[0]["n_pending"]
    larger, smaller = work.pending[n_pending - 2], work.pending[n_pending - 1]
    if _wants_sorting(rules, data, larger["stop"] - larger["start"], larger["depth"]):
        return
    smaller["slot"] += 1
    remaining, counted = work.histograms[larger["slot"]], work.histograms[smaller["slot"]]
    count_bins(rules, data, work.members[smaller["start"] : smaller["stop"]], words, counted)
    for code in range(len(remaining)):
        add_tally(remaining[code], counted[code], -1.0)
    larger["has_histogram"] = smaller["has_histogram"] = True


@inline
def _prepare(
    rules: Rules, data: Data, work: Work, task: Record, members: Array, search: Search
) -> None:
    """Give the node sorted lists or a histogram, unless it inherited one."""
    if task["is_sorted"] or task["has_histogram"]:
        return
    if _wants_sorting(rules, data, len(members), task["depth"]):
        for column in range(len(data.columns)):
            entries = work.lists[column][task["first_entry"] :]
            sort_column(data, column, members, search.sort, entries)
            if data.is_cancelled[0]:
                return
        task["is_sorted"] = True
    else:
        count_bins(rules, data, members, search.chunk_codes, work.histograms[task["slot"]])


@inline
def _may_split(rules: Rules, focus: Focus, count: int, depth: int) -> bool:
    return (
        depth < rules.max_depth
        and count > 1
        and focus.weight >= rules.min_split * NEARLY
        and focus.impurity > rules.min_impurity
    )


def grow_nodes(
    rules: Rules,
    data: Data,
    work: Work,
    grown: Grown,
    search: Search,
    parts: Parts,
    surrogates: SurrogateSpace | None,
    budget: int,
) -> bool:
    """Grow pending nodes until about `budget` cells are searched. False asks for larger arrays."""
    state, task, columns = work.state[0], work.current[0], data.columns
    while state["n_pending"] > 0 and budget > 0:
        if not _has_room(work, grown):
            return False
        state["n_pending"] -= 1
        work.current[0] = work.pending[state["n_pending"]]
        members = work.members[task["start"] : task["stop"]]
        histogram = work.histograms[task["slot"]]
        link, total = grown.nodes[task["node"]], search.tallies[TOTAL]

        bins = histogram[: columns[0]["n_bins"] + 1 if task["has_histogram"] else 0]
        focus = summarise(rules, data.targets, members, bins, task["lower"], task["upper"], total)
        copy_into(grown.tallies[task["node"]], total)
        link["mean"], link["impurity"] = focus.mean, focus.impurity
        link["lower"], link["upper"] = focus.lower, focus.upper

        column = -1
        if _may_split(rules, focus, len(members), task["depth"]):
            budget -= len(members) * len(columns)
            _prepare(rules, data, work, task, members, search)
            first_entry = task["first_entry"] if task["is_sorted"] else -1
            search_columns(rules, data, focus, members, work.lists, first_entry, histogram, search)
            if data.is_cancelled[0]:
                return True
            column = choose_column(rules, focus, columns, search.candidates, task["depth"])
        if column < 0:
            state["finished_weight"] += focus.weight
            continue

        about, winner = columns[column], search.candidates[column]
        n_children = about["n_bins"] if rules.is_multiway and about["is_category"] else 2
        link["n_children"], link["first_test"], link["n_tests"] = n_children, state["n_tests"], 1
        _add_test(about, column, rules.is_multiway, winner, search.sides, focus.mass, state, grown)
        assign_branches(
            data, grown.tests[link["first_test"]], grown.sides, members, n_children, parts
        )
        weigh_branches(members, n_children, parts)
        first_weight, second_weight = parts.weights[0], parts.weights[1]
        if surrogates is not None:
            majority, known = max(first_weight, second_weight), first_weight + second_weight
            found, sides = surrogates.candidates, surrogates.sides
            search_surrogates(
                data,
                column,
                members,
                parts.branches,
                work.lists,
                task["first_entry"],
                majority,
                found,
                sides,
            )
            link["n_tests"] += _add_best_tests(
                columns,
                False,
                found,
                sides,
                MOST_SURROGATES,
                known,
                AGREEMENT_TIE * known,
                state,
                grown,
            )
        link["n_runners_up"] = _add_best_tests(
            columns,
            rules.is_multiway,
            search.candidates,
            search.sides,
            rules.n_runners_up,
            focus.mass,
            focus.tolerance,
            state,
            grown,
        )

        has_missing = parts.starts[n_children] < len(members)
        link["saw_missing"] = has_missing and rules.missing == LEARN_SIDE
        if rules.missing == DIVIDE_ROW:
            link["fallback"] = DIVIDE
        elif link["saw_missing"]:
            link["fallback"] = winner["missing_child"]
        else:
            link["fallback"] = second_weight * NEARLY > first_weight
        if has_missing and rules.missing != DIVIDE_ROW:
            _place_missing(data, link, grown, members, parts)
            has_missing = False
            if not link["saw_missing"]:
                link["fallback"] = parts.weights[1] * NEARLY > parts.weights[0]

        partition_members(members, n_children, parts)
        direction = about["direction"] if winner["low"] < math.inf else 0
        _add_children(work, grown, task, parts, direction, winner["middle"])
        if has_missing or task["depth"] + 1 == rules.max_depth:
            continue
        if task["is_sorted"]:
            partition_lists(work.lists, task["first_entry"], len(members), n_children, parts)
        elif n_children == 2 and data.has_whole_counts:
            _pass_histograms_down(rules, data, work, search.chunk_codes)
    return True
