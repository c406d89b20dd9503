"""A row typed on the command line, as COLUMN=VALUE."""

from collections.abc import Sequence
from typing import Any

from whytree.data.schema import Column
from whytree.errors import WhytreeError, suggestion


def assignments(arguments: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for argument in arguments:
        name, text = _assignment(argument, names)
        if name in texts:
            raise WhytreeError(f"Column {name!r} is given twice.")
        texts[name] = text
    return texts


def _assignment(argument: str, names: Sequence[str]) -> tuple[str, str]:
    """Names and values may both hold `=`, so the longest name that fits is taken."""
    cuts = [(argument[:k], argument[k + 1 :]) for k, sign in enumerate(argument) if sign == "="]
    if not cuts:
        raise WhytreeError(f"Write each value as COLUMN=VALUE, not {argument!r}.")
    for given, text in reversed(cuts):
        if (name := matching(given, names)) is not None:
            return name, text
    given = next((given for given, _ in cuts if given), argument)
    raise WhytreeError(f"The tree has no column {given!r}. {suggestion(given, names)}")


def matching(given: str, options: Sequence[str]) -> str | None:
    """The option that was typed, or the only one that it is in another letter case."""
    similar = [option for option in options if option.casefold() == given.strip().casefold()]
    return given if given in options else similar[0] if len(similar) == 1 else None


def typed_value(column: Column, text: str) -> Any:
    """Typed text as a value. Nothing, or a `?` that is not a category, is missing."""
    if column.code_of(text) is not None:
        return text
    return None if text.strip() in ("", "?") else text.strip()
