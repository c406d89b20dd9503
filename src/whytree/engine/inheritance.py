"""What a node gets from its parent: members, bounds, and sorted lists or a histogram."""

from whytree.arrays import Array, Record
from whytree.engine.criteria import add_tally, clear
from whytree.engine.histograms import count_bins
from whytree.engine.partition import Parts, narrow_to_branch
from whytree.engine.records import Data, Rules, Search
from whytree.engine.sorting import sort_column
from whytree.engine.work import Grown, Work
from whytree.jit import inline


@inline
def wants_sorting(rules: Rules, data: Data, count: int, depth: int) -> bool:
    """Sorting is paid for once and serves every level below, so it suits deep subtrees best."""
    if data.codes.shape[1] == 0:
        return True
    return count * 5 <= data.most_to_sort * min(5, rules.max_depth - depth)


@inline
def add_children(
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
def pass_histograms_down(rules: Rules, data: Data, work: Work, words: Array) -> None:
    """Count the smaller of two children. The larger is what then remains of the parent."""
    n_pending = work.state[0]["n_pending"]
    larger, smaller = work.pending[n_pending - 2], work.pending[n_pending - 1]
    if wants_sorting(rules, data, larger["stop"] - larger["start"], larger["depth"]):
        return
    smaller["slot"] += 1
    remaining, counted = work.histograms[larger["slot"]], work.histograms[smaller["slot"]]
    count_bins(rules, data, work.members[smaller["start"] : smaller["stop"]], words, counted)
    for code in range(len(remaining)):
        add_tally(remaining[code], counted[code], -1.0)
    larger["has_histogram"] = smaller["has_histogram"] = True


@inline
def prepare(
    rules: Rules, data: Data, work: Work, task: Record, members: Array, search: Search
) -> None:
    """Give the node sorted lists or a histogram, unless it inherited one."""
    if task["is_sorted"] or task["has_histogram"]:
        return
    if wants_sorting(rules, data, len(members), task["depth"]):
        for column in range(len(data.columns)):
            entries = work.lists[column][task["first_entry"] :]
            sort_column(data, column, members, search.sort, entries)
            if data.is_cancelled[0]:
                return
        task["is_sorted"] = True
    else:
        count_bins(rules, data, members, search.chunk_codes, work.histograms[task["slot"]])
