"""What each node would cost as a leaf, by the measures that pruning and importances use."""

import numpy as np

from whytree.arrays import Array
from whytree.learn.classes import growth_weights
from whytree.model.model import Model
from whytree.model.nodes import Nodes


def entropies(counts: Array) -> Array:
    """[row of counts] total entropy in bits: the rows' number times their entropy."""
    totals = counts.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        bits = np.where(counts > 0, counts * np.log2(totals / counts), 0.0)
    return np.asarray(bits.sum(axis=-1))


def ginis(counts: Array) -> Array:
    """[row of counts] the rows' number times their Gini index."""
    ones = np.ones(counts.shape[-1])
    totals = counts @ ones
    return np.asarray(totals - counts**2 @ ones / np.where(totals > 0, totals, 1))


def masses_of(model: Model, nodes: Nodes) -> Array:
    """[node, class] the counts as impurity weighs them."""
    masses: Array = nodes.counts * growth_weights(model.class_weights, model.costs, nodes.counts[0])
    return masses


def squares(nodes: Nodes) -> Array:
    """[node] the sum of squared errors, in units of the root's variance so that it stays finite."""
    return np.asarray(nodes.weights * (nodes.spreads / (nodes.spreads[0] or 1.0)) ** 2)


def impurities(model: Model, nodes: Nodes) -> Array:
    """[node] by the criterion that grew the tree."""
    if model.is_regression:
        return squares(nodes)
    return (ginis if model.criterion == "gini" else entropies)(masses_of(model, nodes))


def mistake_losses(model: Model, nodes: Nodes) -> Array:
    """[node, actual class] what the node's prediction costs on one row."""
    decisions = model.decide(nodes.values)
    if model.costs is None:
        losses = 1.0 * (decisions[:, None] != np.arange(len(model.classes)))
    else:
        losses = model.costs.T[decisions]
    return np.asarray(losses if model.class_weights is None else losses * model.class_weights)


def brier_losses(model: Model, nodes: Nodes) -> Array:
    """[node, actual class] the squared distance of the node's probabilities from certainty."""
    weights = growth_weights(model.class_weights, model.costs, model.nodes.counts[0])
    shares = nodes.values
    if model.costs is not None:
        shares = shares * model.costs.sum(axis=1)
        shares /= shares.sum(axis=1, keepdims=True)
    squares = shares**2 @ np.ones(len(weights))
    return np.asarray(np.maximum(squares[:, None] - 2 * shares + 1, 0) * weights)


def errors(model: Model, nodes: Nodes) -> Array:
    """[node] misclassified weight (or its cost), or squared error."""
    if model.is_regression:
        return squares(nodes)
    return np.asarray((nodes.counts * mistake_losses(model, nodes)).sum(axis=1))


def importances(model: Model) -> dict[str, float]:
    """Each column's share of the impurity that the splits remove, greatest first."""
    nodes = model.nodes
    impurity = impurities(model, nodes)
    gains = np.maximum(impurity - nodes.sum_over_children(impurity), 0)[~nodes.is_leaf]
    columns = nodes.tests["column"][nodes.links["first_test"][~nodes.is_leaf]]
    totals = np.bincount(columns, gains, len(model.columns))
    shares = (totals / (totals.sum() or 1)).tolist()
    return {model.columns[k].name: shares[k] for k in np.argsort(-totals, kind="stable")}
