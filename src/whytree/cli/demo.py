"""`whytree demo`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import whytree
from whytree import datasets
from whytree.cli.output import note
from whytree.data.schema import in_words

# Each is fitted as its textbook does it, and is small enough to need no compiled code.
SETTINGS: dict[str, dict[str, Any]] = {
    "penguins": {"algorithm": "cart", "cp": 0.01},
    "weather-numeric": {"algorithm": "c45"},
}
EXAMPLES = {"lenses": ["pre", "myope", "yes", "normal"]}


def demo(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(datasets.names())}.")] = "lenses",
    plot: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also draw it: .svg, .png, .pdf or .html. May repeat."),
    ] = None,
) -> None:
    """Grow a tree from a built-in table, print it and classify a row.

    Example: whytree demo loan
    """
    table = datasets.load(name)
    note(f"The {name} table, from {datasets.CREDITS[name]}.")
    tree = whytree.fit(table, **SETTINGS.get(name, {"algorithm": "id3"}))
    print(tree)
    row = EXAMPLES.get(name) or [table[column][0] for column in tree.columns]
    described = ", ".join(f"{k} = {in_words(v)}" for k, v in zip(tree.columns, row, strict=True))
    print(f"\n{described} → {tree.predict_one(row)}")
    for path in plot or ():
        tree.plot(path, highlight=row)
        note(f"Drew the tree in {path}.")
