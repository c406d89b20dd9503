"""The scene of a tree."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from whytree.data.schema import in_words
from whytree.draw.cards import THINNEST_EDGE, Cards, faded, label, marked, stub
from whytree.draw.colours import OTHER, tint
from whytree.draw.folding import Folding, folding_for, leaves_under
from whytree.draw.layout import Item, Layout
from whytree.draw.legend import LEAST_ROOM, flowed, framed, key_entries, reading_notes
from whytree.draw.scene import Card, Placed, Scene
from whytree.explain import text
from whytree.explain.wording import counted, percent
from whytree.model.model import Model
from whytree.model.routing import leaves_reached
from whytree.model.splits import Node

# What a 16:9 slide has room for, in pixels, once the title, key and notes are on it.
SLIDE_WIDTH, SLIDE_HEIGHT = 1240, 590


@dataclass(frozen=True)
class Path:
    """Where one row goes."""

    shares: dict[int, float] = field(default_factory=dict)  # by node
    cells: dict[int, float] = field(default_factory=dict)  # those that were read, by column
    answer: str = ""


def path_of(model: Model, root: Node, cell_at: Callable[[int], float]) -> Path:
    cells: dict[int, float] = {}
    shares: dict[int, float] = {}
    reached = leaves_reached(root, lambda column: cells.setdefault(column, cell_at(column)))
    for leaf, share in reached:
        node: Node | None = leaf
        while node is not None:
            shares[node.id] = shares.get(node.id, 0.0) + share
            node = node.parent
    if len(reached) == 1:
        return Path(shares, cells, text.answer_of(model, reached[0][0]))
    mixed = sum(share * model.nodes.values[leaf.id] for leaf, share in reached)
    return Path(shares, cells, in_words(model.answer(np.array([mixed])).item()))


class Diagram:
    """A tree, folded and laid out."""

    def __init__(
        self, model: Model, root: Node, path: Path, max_depth: int | None, direction: str
    ) -> None:
        self.model, self.root, self.path = model, root, path
        self.folding: Folding = folding_for(model.nodes, root, max_depth, path.shares)
        self._leaves = leaves_under(model.nodes)
        # Beyond this many leaves in view, a tree can only be too wide.
        is_down = direction == "down" or (direction == "auto" and self._n_tips() <= 40)
        self.layout = self._laid_out(is_down)
        if direction == "auto" and is_down and _slide_scale(self.layout) < 0.85:
            turned = self._laid_out(False)
            if _slide_scale(turned) > 1.05 * _slide_scale(self.layout):
                self.layout = turned

    def _shown(self) -> list[tuple[Node, int, tuple[Node, ...]]]:
        """Breadth first, each node in view with its parent's place and its children in view."""
        shown = [(self.root, -1, self.folding.shown_children(self.root))]
        for place, (_, _, children) in enumerate(shown):
            shown += [(child, place, self.folding.shown_children(child)) for child in children]
        return shown

    def _n_tips(self) -> int:
        return sum(not children for _, _, children in self._shown())

    def _laid_out(self, is_down: bool) -> Layout:
        cards, items, stubs = Cards(self.model, is_flat=not is_down), [], []
        for place, (node, parent, children) in enumerate(self._shown()):
            card = cards.split(node) if children else cards.leaf(node, is_folded=not node.is_leaf)
            items.append(self._item(cards, node, parent, card))
            if len(children) < len(node.children):
                stubs.append(Item(place, self._stub(node, children), None, THINNEST_EDGE, OTHER))
        return Layout(items + stubs, is_down)

    def _item(self, cards: Cards, node: Node, parent: int, card: Card) -> Item:
        share, condition = self.path.shares.get(node.id, 0.0), node.condition
        remark = f"({percent(share)} of the row)" if 0 < share < 1 - 1e-9 else ""
        tag = label(condition, remark) if condition else None
        width, colour = cards.edge(node)
        if not self.path.shares:
            return Item(parent, card, tag, width, colour)
        if share:
            return Item(
                parent, marked(card), tag and marked(tag), max(width, 3), cards.colour(node)
            )
        return Item(parent, faded(card), tag and faded(tag), width, tint(colour, 0.4))

    def _stub(self, node: Node, shown: tuple[Node, ...]) -> Card:
        if not shown:
            return stub(counted(self._leaves[node.id], "leaf", "leaves"))
        return stub(f"+{len(node.children) - len(shown):,} more branches")

    def _notes(self) -> list[str]:
        notes = reading_notes(self.model)
        if self.path.shares:
            notes.insert(0, f"The marked row's prediction is {self.path.answer}.")
        shown = self._shown()
        n_hidden = self._leaves[0] - sum(node.is_leaf for node, _, _ in shown)
        if n_hidden:
            hidden = f"{n_hidden:,} of {self._leaves[0]:,} leaves are hidden."
            if any(not (children or node.is_leaf) for node, _, children in shown):
                hidden = f"Folded below depth {self.folding.depth}: {hidden}"
                hidden += " A dashed box sums up the leaves folded into it."
            notes.append(hidden)
        return notes

    def scene(self, title: str) -> Scene:
        layout = self.layout
        edges = Placed(0, 0, Card("edges", layout.width, layout.height, layout.edges()))
        body = Scene(layout.width, layout.height, text.title(self.model), [edges, *layout.cards()])
        key = flowed(key_entries(Cards(self.model)), max(layout.width, LEAST_ROOM))
        return framed(title, key if key.shapes else None, body, self._notes())


def _slide_scale(layout: Layout) -> float:
    return min(SLIDE_WIDTH / layout.width, SLIDE_HEIGHT / layout.height)
