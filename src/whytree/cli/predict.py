"""`whytree predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import whytree
from whytree.cli.options import DataFile, ModelFile
from whytree.cli.output import note, refuse_overwriting
from whytree.cli.reading import read, with_reading
from whytree.errors import WhytreeError
from whytree.files import replacing

if TYPE_CHECKING:
    from whytree.data.cells import Cells
    from whytree.tree import Tree


@with_reading
def predict(
    model: ModelFile,
    data: DataFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    why: Annotated[bool, typer.Option("--why", help="Add the conditions behind each row.")] = False,
    **flags: Any,
) -> None:
    """Write a table as CSV, with a prediction added to each row.

    Example: whytree predict penguins.json penguins.csv --why -o predicted.csv
    """
    from whytree.data.writing import write_csv

    refuse_overwriting(output, model, data)
    tree = whytree.load(model)
    if proba and not tree.classes:
        raise WhytreeError("A regression tree has no probabilities. Leave out --proba.")
    table = read(data, flags, tree._encoder.expected)
    for message in table.notes:
        note(message)
    added = _answers(tree, tree._cells(table), proba, why)
    as_typed = table.as_typed or table.load
    columns = {name: as_typed(k) for k, name in enumerate(tree._encoder.names_for(table))}
    for wanted, values in added.items():
        name, count = wanted, 1
        while name in columns:
            count += 1
            name = f"{wanted}_{count}"
        if name != wanted:
            note(f"The data has a column {wanted!r} already, so the new one is {name!r}.")
        columns[name] = values
    if output is None:
        sys.stdout.flush()
        write_csv(columns, sys.stdout.buffer)
        sys.stdout.flush()
        return
    with replacing(output) as file:
        write_csv(columns, file)
    note(f"Wrote {table.n_rows:,} row{'s' * (table.n_rows != 1)} to {output}.")


def _answers(tree: "Tree", cells: "Cells", proba: bool, why: bool) -> dict[str, Any]:
    """The columns to add. Text stays coded, so that no Python string is made for each row."""
    from whytree.data.schema import in_words
    from whytree.data.table import Coded
    from whytree.threads import thread_count

    model, router, threads = tree._model, tree._router, thread_count()
    ends = router.ends(cells, threads)
    rows, mixed = router.divided(cells, ends, threads)
    added: dict[str, Any] = {}
    if model.is_regression or proba:
        values = model.nodes.values.take(ends, axis=0)
        values[rows] = mixed
    if model.is_regression:
        added["prediction"] = values[:, 0]
    else:
        classes = model.decide(model.nodes.values).take(ends)
        classes[rows] = model.decide(mixed)
        added["prediction"] = Coded(classes, tree.classes)
    if proba:
        added |= {f"probability_{in_words(c)}": values[:, k] for k, c in enumerate(tree.classes)}
    if why:
        from whytree.explain.reasons import reasons

        added["why"] = reasons(model, tree.root, router, cells)
    return added
