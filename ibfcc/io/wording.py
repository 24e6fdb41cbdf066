"""Users' text, made fit for one line of a message, a label or a page."""

from collections.abc import Iterable


def shorten(value: object, width: int = 40) -> str:
    """`value` on one line of at most `width` printable characters."""
    text = " ".join(str(value)[: 4 * width].split())
    if len(text) > width:
        text = text[: width - 3].rstrip() + "..."
    if text.isprintable():
        return text
    # The two joiners are part of the spelling in Persian and in Indian scripts.
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)


def excerpt(text: str, width: int) -> str:
    """The start of a text, cut between words."""
    start = shorten(text, width)
    if start.endswith("...") and (gap := start.rfind(" ")) > 0.8 * width:
        return start[:gap] + "..."
    return start


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values with commas between; a long list keeps its two ends."""
    names = list(values)
    if len(names) > most:
        names = [*names[: most - 4], f"... {len(names) - most + 1:,} more ...", *names[-3:]]
    return ", ".join(shorten(name, 60) for name in names)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
