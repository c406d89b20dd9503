"""Fitting, from a table to a model: encode, grow, prune."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whytree.arrays import Array
from whytree.data.table import Table
from whytree.data.training import Roles, Training, prepare
from whytree.engine.records import BY_GAIN
from whytree.learn import risks
from whytree.learn.error_pruning import collapsed, pruned_by_estimates
from whytree.learn.folds import generator, group_numbers, held_out
from whytree.learn.growing import grow_trees, is_forced
from whytree.learn.problem import LEAST_ROWS_TO_VALIDATE, Problem, can_cross_validate, pose
from whytree.learn.queries import merged
from whytree.learn.settings import Settings, check_for_task
from whytree.learn.sizing import cross_validated, folds_for, pruned_on_held_out
from whytree.learn.weakest_link import collapse_prices, pays, pays_by_rpart
from whytree.model.model import Model
from whytree.model.nodes import Nodes
from whytree.threads import thread_count

DEFAULT_CONFIDENCE = 0.25
DEFAULT_CP = 0.01
DEFAULT_HOLDOUT = 1 / 3


@dataclass(frozen=True)
class Lesson:
    """An encoded table, and the group of each of its rows if they have any."""

    training: Training
    groups: Array | None


def lesson_from(table: Table, target: Any, settings: Settings) -> Lesson:
    task = settings.task if settings.algorithm == "cart" else "classification"
    if task == "auto" and settings.criterion == "squared_error":
        task = "regression"
    ignore, groups = settings.columns("ignore"), settings.groups
    if isinstance(groups, str):
        ignore.append(table.position(groups, "groups"))
    roles = Roles(
        target=target,
        task=task,
        sample_weight=settings.sample_weight,
        ignore=ignore,
        categorical=settings.columns("categorical_features"),
        few_numbers_are_categories=settings.algorithm == "id3",
    )
    training = prepare(table, roles, thread_count(settings.n_jobs))
    check_for_task(settings, training.target.kind != "category")
    return Lesson(training, None if groups is None else group_numbers(table, groups, training))


def learn(lesson: Lesson, settings: Settings) -> Model:
    """Grow a tree, and prune it as the settings say."""
    problem = pose(lesson.training, settings)
    if settings.prune == "cv":
        model = _sized_by_folds(problem, lesson.groups)
    elif settings.prune == "holdout":
        model = _sized_by_holdout(problem, lesson.groups)
    else:
        model = _model(problem, grow_trees(problem, [None], problem.rules)[0])
        model = replace(model, nodes=_pruned(problem, model))
    return replace(model, nodes=merged(model, model.nodes)) if settings.merge_leaves else model


def _sized_by_folds(problem: Problem, groups: Array | None) -> Model:
    rules, training = problem.rules, problem.training
    folds = folds_for(problem, groups) if can_cross_validate(training, problem.settings) else []
    model = _model(problem, grow_trees(problem, [None], rules)[0])
    if not folds:
        note = f"The tree is not pruned: cross-validation needs {LEAST_ROWS_TO_VALIDATE} rows."
        return replace(model, nodes=_pruned(problem, model), notes=(*model.notes, note))
    needs_all = rules.selection != BY_GAIN or bool(problem.settings.columns("first_splits"))
    quick = rules._replace(n_runners_up=0, searches_every_column=needs_all)
    fold_trees = grow_trees(problem, [train for train, _ in folds], quick)
    sequence, cp = cross_validated(problem, model, folds, fold_trees)
    return replace(model, nodes=sequence.at(cp), sequence=sequence)


def _sized_by_holdout(problem: Problem, groups: Array | None) -> Model:
    settings = problem.settings
    share = settings.holdout or DEFAULT_HOLDOUT
    grown_on, scored = held_out(problem.training, share, groups, generator(settings.random_state))
    model = _model(problem, grow_trees(problem, [grown_on], problem.rules)[0])
    note = f"The counts leave out the {len(scored):,} rows that were held out for pruning."
    return replace(
        model, nodes=pruned_on_held_out(problem, model, scored), notes=(*model.notes, note)
    )


def _model(problem: Problem, nodes: Nodes) -> Model:
    training, settings = problem.training, problem.settings
    return Model(
        columns=training.columns,
        target=training.target,
        nodes=nodes,
        algorithm=settings.algorithm,
        criterion=problem.criterion,
        source_names=training.source_names,
        is_weighted=training.weights is not None,
        class_weights=problem.class_weights,
        costs=problem.costs,
        settings=settings.recorded() | _constraints(problem),
        notes=training.left_out,
    )


def _constraints(problem: Problem) -> dict[str, Any]:
    """`first_splits` and `monotonic_cst`, by column name."""
    about, names = problem.data.columns, [column.name for column in problem.training.columns]
    forced = np.flatnonzero(about["forced_depth"] >= 0)
    found = {
        "first_splits": [names[k] for k in forced[np.argsort(about["forced_depth"][forced])]],
        "monotonic_cst": {
            names[k]: int(about["direction"][k]) for k in np.flatnonzero(about["direction"])
        },
    }
    return {name: value for name, value in found.items() if value}


def _pruned(problem: Problem, model: Model) -> Nodes:
    settings, nodes = problem.settings, model.nodes
    if settings.algorithm == "c45":
        nodes = collapsed(nodes, risks.errors(model, nodes), is_forced(problem, nodes))
    if settings.prune == "error":
        return pruned_by_estimates(problem, nodes, settings.confidence or DEFAULT_CONFIDENCE)
    if settings.prune == "cp":
        risk = risks.errors(model, nodes)
        price = (DEFAULT_CP if settings.cp is None else settings.cp) * risk[0]
        if settings.algorithm == "cart":
            return nodes.pruned(pays_by_rpart(nodes, risk, price, is_forced(problem, nodes)))
    elif settings.prune == "entropy":
        risk, price = risks.entropies(risks.masses_of(model, nodes)), settings.alpha
    elif settings.ccp_alpha:
        risk, unit = risks.impurities(model, nodes), nodes.spreads[0] or 1.0
        price = settings.ccp_alpha * nodes.weights[0] / unit / unit
    else:
        return nodes
    return nodes.pruned(pays(collapse_prices(nodes, risk, is_forced(problem, nodes)), price))
