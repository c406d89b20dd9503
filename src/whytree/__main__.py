"""`python -m whytree` is the `whytree` command."""

from whytree.cli import run

run()
