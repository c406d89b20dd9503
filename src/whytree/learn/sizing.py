"""Choosing a tree's size on rows that it was not grown from."""

import numbers
from dataclasses import replace

import numpy as np

from whytree.arrays import Array
from whytree.data.cells import Cells
from whytree.jit import run
from whytree.learn import risks
from whytree.learn.folds import Fold, generator, given_folds, random_folds
from whytree.learn.growing import is_forced
from whytree.learn.problem import Problem
from whytree.learn.weakest_link import collapse_prices, pays, sequence_of, totals_at
from whytree.model.model import Model, Sequence
from whytree.model.nodes import Nodes
from whytree.model.routing import VISIT, Routes, routes_of, visit
from whytree.threads import WORTH_THREADS, each

LEAST_ROWS = 30
# Standard errors by which a smaller tree may trail the best one and still be chosen.
LENIENCE = 0.25
# The stored sequence goes on to this many times the chosen leaves, and at least to this many.
SPARE_FACTOR, SPARE_LEAVES = 3, 32


def default_fold_count(n_rows: int) -> int:
    """More rows in a fold make its estimate steadier, so fewer folds do."""
    return 10 if n_rows < 20_000 else 5 if n_rows < 100_000 else 3


def folds_for(problem: Problem, groups: Array | None) -> list[Fold]:
    """No folds means that the table is too small to cross-validate."""
    training, cv = problem.training, problem.settings.cv
    if cv is None and training.n_rows < LEAST_ROWS:
        return []
    if cv is not None and not isinstance(cv, numbers.Integral):
        return given_folds(training, cv, groups)
    count = default_fold_count(training.n_rows) if cv is None else int(cv)
    return random_folds(training, count, groups, generator(problem.settings.random_state))


def add_losses(
    routes: Routes,
    cells: Cells,
    members: Array,
    targets: Array,
    answers: Array,
    visits: Array,
    sums: Array,
) -> None:
    """At each node that a member reaches, add its loss and squared loss were that node a leaf.

    With `targets`, `answers` holds the nodes' predictions; without, their loss on each class.
    """
    for place in range(len(members)):
        member = members[place]
        for k in range(visit(routes, cells, member["row"], 0, visits)):
            node, weight = visits[k]["node"], visits[k]["share"] * member["weight"]
            loss = answers[node, member["slot"]]
            if len(targets):
                loss = (loss - targets[member["row"]]) * (loss - targets[member["row"]])
            sums[node, 0] += weight * loss
            sums[node, 1] += weight * loss * loss


def _held_out_losses(problem: Problem, nodes: Nodes, rows: Array, losses: Array | None) -> Array:
    """[node, (loss, squared loss)]. For regression they are in the engine's units."""
    answers = nodes.values / problem.target_scale if losses is None else losses
    sums, data = np.zeros((len(nodes), 2)), problem.data
    run(add_losses, 8 * len(rows) * len(nodes.levels))(
        routes_of(nodes),
        data.cells,
        problem.members(rows),
        data.targets,
        np.ascontiguousarray(answers),
        np.empty(len(nodes), VISIT),
        sums,
    )
    return sums


def pruned_on_held_out(problem: Problem, model: Model, rows: Array) -> Nodes:
    """Reduced-error pruning: the smallest subtree with the least error on these rows."""
    nodes = model.nodes
    losses = None if model.is_regression else risks.mistake_losses(model, nodes)
    errors = _held_out_losses(problem, nodes, rows, losses)[:, 0]
    return nodes.pruned(pays(collapse_prices(nodes, errors, is_forced(problem, nodes)), 0))


def _risks(model: Model, nodes: Nodes) -> Array:
    if model.is_regression:
        return risks.squares(nodes)
    return np.asarray((nodes.counts * risks.brier_losses(model, nodes)).sum(axis=1))


def cross_validated(
    problem: Problem, model: Model, folds: list[Fold], fold_trees: list[Nodes]
) -> tuple[Sequence, float]:
    """The model's pruning sequence with its cross-validated errors, and the cp to prune at."""
    nodes = model.nodes
    risk, measure = _risks(model, nodes), "squared error" if model.is_regression else "Brier score"
    sequence = sequence_of(nodes, risk, measure, is_forced(problem, nodes))
    # Each tree is the best over a range of cp. The folds are pruned in the middle of that range.
    cps = sequence.cps
    probes = np.append(np.finfo(float).max, np.sqrt(cps[1:] * cps[:-1]))

    def score(number: int) -> Array:
        tree, rows = fold_trees[number], folds[number][1]
        own = _risks(model, tree)
        collapse = collapse_prices(tree, own, is_forced(problem, tree)) / (own[0] or 1.0)
        losses = None if model.is_regression else risks.brier_losses(model, tree)
        sums = _held_out_losses(problem, tree, rows, losses)
        return np.array([totals_at(tree, collapse, sums[:, k], probes) for k in (0, 1)])

    training = problem.training
    threads = problem.threads if training.n_rows * 10 >= WORTH_THREADS else 1
    loss, squared = np.sum(each(score, range(len(folds)), threads), axis=0)
    weights = training.weights
    scored = sum(len(rows) if weights is None else weights[rows].sum() for _, rows in folds)
    # Weights count as rows, but never as fewer rows than were scored.
    n_observations = max(scored, sum(len(rows) for _, rows in folds))
    mean = loss / scored
    spread = np.sqrt(np.maximum(squared / scored - mean**2, 0) / n_observations)
    if model.is_regression:
        root_error = (nodes.spreads[0] / problem.target_scale) ** 2 or 1.0
    else:
        root_error = risk[0] / nodes.weights[0] or 1.0
    sequence = replace(
        sequence, validation_errors=mean / root_error, validation_spreads=spread / root_error
    )
    best = int(np.argmin(mean))
    chosen = int(np.argmax(mean <= mean[best] * (1 + 1e-9) + LENIENCE * spread[best]))
    return _shortened(sequence, chosen), float(cps[chosen])


def _shortened(sequence: Sequence, chosen: int) -> Sequence:
    """Without the trees far larger than the chosen one, which only memorise rows."""
    most = max(SPARE_LEAVES, SPARE_FACTOR * sequence.n_leaves[chosen])
    count = int(np.searchsorted(sequence.n_leaves, most, side="right"))
    keep = sequence.collapse > sequence.cps[count - 1]
    assert sequence.validation_errors is not None and sequence.validation_spreads is not None
    return Sequence(
        sequence.nodes.pruned(keep),
        np.where(keep, sequence.collapse, 0.0)[sequence.nodes.survivors(keep)],
        sequence.measure,
        sequence.cps[:count],
        sequence.training_errors[:count],
        sequence.validation_errors[:count],
        sequence.validation_spreads[:count],
    )
