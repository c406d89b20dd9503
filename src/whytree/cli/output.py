"""Where the commands write."""

import sys
from pathlib import Path

from whytree.errors import WhytreeError
from whytree.explain.wording import printable


def note(message: str) -> None:
    """Everything but the result goes to standard error."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    """Call this before any work, so that no command destroys its own input."""
    for given in inputs:
        if output is not None and output.is_file() and given.exists() and output.samefile(given):
            raise WhytreeError(f"{output} is an input of this command. Write to another file.")
