"""`whytree show`."""

from typing import Annotated

import typer

import whytree
from whytree.cli.options import ModelFile


def show(
    model: ModelFile,
    max_depth: Annotated[int | None, typer.Option(min=0, help="Fold the tree below this.")] = None,
) -> None:
    """Print a saved tree.

    Example: whytree show penguins.json --max-depth 2
    """
    print(whytree.load(model).to_text(max_depth))
