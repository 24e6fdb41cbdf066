"""Names of columns: finding them as people type them, and what they suggest."""

import re
import unicodedata
from collections.abc import Collection

from ibfcc.io.source import Refusal
from ibfcc.io.wording import listing, shorten

CLASS_NAME = re.compile(
    r"(.*[ _.-])?(class(es)?|labels?|targets?|category|categories|diagnosis|outcome)"
    r"([ _.-]?(id|name|\d))?|gnd|y|groups?|clusters?|species|topics?|truth",
    re.IGNORECASE,
)
ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uid|uuid|identifier)|id[ _.-].*|pmid|pmcid|doi|accession|mrn|unnamed: 0"
    r"|(doc|sample|patient|subject|case|record|row|mouse)id)|.*[a-z](ID|Id)"
)
# These name an id only if no value repeats.
POSSIBLE_ID_NAME = re.compile(
    r"(case|sample|patient|subject|record|row|doc|document|file|index|key|name)"
    r"[ _.-]?(#|no\.?|nr\.?|number|name)?|#|no\.?|nr\.?",
    re.IGNORECASE,
)
TEXT_NAME = re.compile(r"(full[ _]?)?text|abstract|body|content|document", re.IGNORECASE)
TITLE_NAME = re.compile(r"(article[ _]?)?title|headline", re.IGNORECASE)
REFERENCE_NAME = re.compile(
    r".*(author|affiliation|citation|journal|source|reference|address).*", re.IGNORECASE
)


def name_key(name: str) -> str:
    """Equal for names that differ in letter case, spacing or the way accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching_names(wanted: str, names: Collection[str]) -> list[str]:
    if wanted in names:
        return [wanted]
    key = name_key(wanted)
    return [name for name in names if name_key(name) == key]


def find_name(wanted: str, names: Collection[str], asker: str) -> str:
    found = matching_names(wanted, names)
    if len(found) != 1:
        problem = "could be any of" if found else "is not among"
        raise Refusal(f"{asker}: '{shorten(wanted)}' {problem}: {listing(found or names)}")
    return found[0]


def select_names(selection: Collection[str], names: Collection[str], asker: str) -> list[str]:
    """The names that a selection means. Each item is a name, "a,b,c" or "first:last"."""
    order = list(names)
    chosen: list[str] = []
    for item in selection:
        for part in [item] if matching_names(item, names) else item.split(","):
            if ":" in part and not matching_names(part, names):
                ends = [order.index(find_name(end, names, asker)) for end in part.split(":", 1)]
                chosen += order[min(ends) : max(ends) + 1]
            else:
                chosen.append(find_name(part, names, asker))
    return list(dict.fromkeys(chosen))


def distinct_names(cells: list[str]) -> list[str]:
    """A name for every column: "AC", "AC.1" where one repeats, "column 3" where there is none."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for number, cell in enumerate(cells, 1):
        name = stem = " ".join(unicodedata.normalize("NFC", cell).split()) or f"column {number}"
        while name in names:
            repeats[stem] = repeats.get(stem, 0) + 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)
