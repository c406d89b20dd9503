"""`whytree fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import whytree
from whytree.cli.options import DataFile, Target, settings_from, with_settings
from whytree.cli.output import note, refuse_overwriting
from whytree.cli.reading import read, with_reading


@with_settings
@with_reading
def fit(
    data: DataFile,
    target: Target = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the tree as JSON.")
    ] = None,
    **flags: Any,
) -> None:
    """Grow a tree from a table and print it.

    Example: whytree fit penguins.csv --target species --max-depth 3 -o penguins.json
    """
    refuse_overwriting(output, data)
    table = read(data, flags)
    tree = whytree.fit(table, target, **settings_from(flags))
    if output is not None:
        tree.save(output)
    print(tree.to_text(notes=False))
    if output is not None:
        note(f"Saved the tree to {output}.")
