"""Finding installed fonts that between them have every character of a picture."""

import contextlib
import unicodedata
from collections.abc import Iterable

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager

from whytree.draw.lettering import CHINESE_FONTS, LATIN_FONTS
from whytree.errors import WhytreeError, listing

# Matplotlib brings DejaVu Sans. Its older releases see only the Japanese face of Noto's collection.
_PREFERRED = (*LATIN_FONTS, "DejaVu Sans", *CHINESE_FONTS, "Noto Sans CJK JP", "SimHei")


def families_for(characters: Iterable[str]) -> list[str]:
    """Font families, in the order in which to try them."""
    wanted = {c for c in characters if unicodedata.category(c) != "Cf" and not _is_selector(c)}
    families, lacking = _covering(wanted)
    if lacking:
        _add_new_fonts()
        families, lacking = _covering(wanted)
    if lacking:
        is_chinese = any(unicodedata.name(c, "").startswith("CJK") for c in lacking)
        font = "Noto Sans CJK" if is_chinese else "a font that has them, such as Noto or Symbola"
        package = "fonts-noto-cjk" if is_chinese else "fonts-noto-core fonts-symbola"
        raise WhytreeError(
            f"No installed font has {listing(sorted(lacking), 5)}. Install {font} (on Debian or "
            f"Ubuntu: apt install {package}), or write .svg or .html, which use the viewer's fonts."
        )
    return families


def _is_selector(character: str) -> bool:
    return unicodedata.name(character, "").startswith("VARIATION SELECTOR")


def _covering(wanted: set[str]) -> tuple[list[str], set[str]]:
    installed = {font.name for font in fontManager.ttflist}
    others = sorted(installed - set(_PREFERRED), key=lambda name: ("Sans" not in name, name))
    families, lacking = [], wanted | {"a"}
    for family in [name for name in _PREFERRED if name in installed] + others:
        # The Last Resort font has a box for every character.
        if lacking and "lastresort" not in family.lower().replace(" ", ""):
            found = _characters_in(family, lacking)
            families += [family] * bool(found)
            lacking -= found
    return families, lacking


def _characters_in(family: str, characters: set[str]) -> set[str]:
    try:
        path = fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
        font = font_manager.get_font(path)
    except (OSError, RuntimeError, ValueError):
        return set()
    return {c for c in characters if font.get_char_index(ord(c))}


def _add_new_fonts() -> None:
    """Matplotlib lists the system's fonts once, and never notices those installed later."""
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)
