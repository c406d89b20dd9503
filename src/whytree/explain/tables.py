"""Plain-text tables whose columns line up, wide characters included."""

from collections.abc import Sequence

from rich.cells import cell_len

from whytree.explain.wording import printable


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> list[str]:
    """The columns numbered in `left` are flush left, and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        pairs = enumerate(zip(row, gaps, strict=True))
        lines.append("  ".join(c + gap if k in left else gap + c for k, (c, gap) in pairs).rstrip())
    return lines
