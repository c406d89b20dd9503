"""How wide text is, and where it breaks. No font is opened, so every machine lays out alike."""

import re
import unicodedata
from functools import lru_cache

from whytree.explain.wording import printable

# These faces share their advance widths, which are listed below in thousandths of an em.
LATIN_FONTS = ("Arial", "Helvetica", "Liberation Sans", "Arimo")
CHINESE_FONTS = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Hiragino Sans GB")
# fmt: off
_REGULAR = {
    191: "'", 222: "ijl", 260: "|", 278: " !,./:;I[\\]ft·", 333: "()-`r", 334: "{}", 355: '"',
    389: "*", 469: "^", 500: "Jcksvxyz", 549: "≤±", 556: "#$0123456789?L_abdeghnopqu",
    584: "+<=>~", 611: "FTZ", 667: "&ABEKPSVXY", 722: "CDHNRUw", 778: "GOQ", 833: "Mm", 889: "%",
    944: "W", 1000: "…→", 1015: "@",
}
_BOLD = {
    238: "'", 278: " ,./I\\ijl·", 280: "|", 333: "!()-:;[]`ft", 389: "*r{}", 474: '"', 500: "z",
    549: "≤±", 556: "#$0123456789J_aceksvxy", 584: "+<=>^~", 611: "?FLTZbdghnopqu", 667: "EPSVXY",
    722: "&ABCDHKNRU", 778: "GOQw", 833: "M", 889: "%m", 944: "W", 975: "@", 1000: "…→",
}
# fmt: on
_EMS = [
    {character: width / 1000 for width, characters in table.items() for character in characters}
    for table in (_REGULAR, _BOLD)
]
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_CHINESE = "\u3000-\u9fff\uff01-\uff60"
_IS_MEASURED = re.compile(f"[ -~≤±·…→{_CHINESE}]*")
# A line may end after a space, hyphen or underscore, or beside a Chinese character.
_WORD = re.compile(
    rf"(?:\+[\d,]+ more\}}|or missing$|[{_CHINESE}][,}}，。、）]*"
    rf"|(?:[=≤>] |in \{{)?[-_]*[^ _{_CHINESE}-]*[-_]?) *"
)


def legible(text: str) -> str:
    """Text on one line, with escapes for what no picture can hold."""
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], printable(text))


def _guessed_ems(character: str, is_bold: bool) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if unicodedata.category(character) == "So" else 1.0
    unaccented = unicodedata.normalize("NFD", character)[0]
    if unaccented in _EMS[is_bold]:
        return _EMS[is_bold][unaccented] + 0.06
    return 0.74 if character.islower() else 1.05


@lru_cache(maxsize=4096)
def width_of(text: str, size: float, is_bold: bool = False) -> float:
    """Exact where `is_measured`, and generous for other scripts."""
    ems = _EMS[is_bold]
    return size * sum(ems.get(c) or _guessed_ems(c, is_bold) for c in text)


def is_measured(text: str) -> bool:
    return _IS_MEASURED.fullmatch(text) is not None


def broken(text: str, room: float, size: float, is_bold: bool = False) -> list[str]:
    """The lines of a legible text, none wider than `room`."""
    if width_of(text, size, is_bold) <= room:
        return [text]
    lines = [""]
    for word in _WORD.findall(text):
        fits_alone = width_of(word.rstrip(), size, is_bold) <= room
        for piece in [word] if fits_alone else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip(), size, is_bold) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def wrapped(
    text: str, room: float, size: float, is_bold: bool = False, most_lines: int = 4
) -> list[str]:
    """At most so many lines. Too long a text loses its middle, as names differ at their ends."""
    text = legible(text)
    kept = min(len(text), int(most_lines * room / size * 2.5))
    while True:
        tail = kept // 3
        short = text if kept == len(text) else f"{text[: kept - tail]}…{text[len(text) - tail :]}"
        lines = broken(short, room, size, is_bold)
        if len(lines) <= most_lines:
            return lines
        kept -= 1 + kept // 12
