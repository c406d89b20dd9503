"""Colours that readers with any common kind of colour blindness can tell apart."""

from functools import lru_cache

WHITE, INK, MUTED, OUTLINE, RULE = "#ffffff", "#1b2430", "#525c69", "#8b95a1", "#e1e5ea"
OTHER = "#c4c9d0"
# Okabe and Ito's seven. Each one after them is the furthest from those before it, under simulated
# protanopia, deuteranopia and tritanopia as well as normal vision.
# fmt: off
CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
    "#663311", "#554466", "#223399", "#99dd88", "#9988ff", "#999955", "#771133",
    "#995522", "#662277", "#aa3344", "#ddbb55", "#55ddaa", "#99ddff",
)
# fmt: on
# From light to dark, so that it also reads in grey.
_RAMP = ("#e8c33c", "#6dbb6a", "#1f968b", "#2d6a9f", "#46327e")


@lru_cache(maxsize=1024)
def mixed(start: str, end: str, share: float) -> str:
    """The colour `share` of the way from one to another."""
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def tint(colour: str, strength: float) -> str:
    return mixed(WHITE, colour, strength)


def ramp(share: float) -> str:
    """The colour of a number that lies `share` of the way from the lowest to the highest."""
    position = round(min(max(share, 0.0), 1.0) * (len(_RAMP) - 1), 2)
    step = min(int(position), len(_RAMP) - 2)
    return mixed(_RAMP[step], _RAMP[step + 1], position - step)
