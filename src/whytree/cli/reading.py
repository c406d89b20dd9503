"""The flags that say how to read a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import whytree
from whytree.cli.options import Command, split_list, with_flags
from whytree.data.table import Table

READING_FLAGS: dict[str, tuple[Any, Any]] = {
    "names": (
        Annotated[
            str | None, typer.Option(metavar="A,B,C", help="Column names, for a file without any.")
        ],
        None,
    ),
}


def with_reading(command: Command) -> Command:
    """Add the reading flags to a command that takes `**flags`."""
    return with_flags(command, READING_FLAGS)


def read(data: Path, flags: Mapping[str, Any]) -> Table:
    """Read a file as the reading flags among `flags` say."""
    names = flags["names"]
    return whytree.read_table(data, names=None if names is None else split_list(names))
