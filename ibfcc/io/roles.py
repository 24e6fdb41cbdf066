"""What each column of a table is for."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from ibfcc.io.cells import Table
from ibfcc.io.dataset import Recipe
from ibfcc.io.names import (
    CLASS_NAME,
    ID_NAME,
    POSSIBLE_ID_NAME,
    REFERENCE_NAME,
    TEXT_NAME,
    TITLE_NAME,
    find_name,
    matching_names,
    select_names,
)
from ibfcc.io.numbers import mostly_numbers
from ibfcc.io.options import ReadOptions
from ibfcc.io.wording import listing

_PROSE_LENGTH = 25  # mean characters a cell
_FEW_NUMBERS = 2  # so many numeric columns beside prose are details of the documents


@dataclass
class Roles:
    id: str | None = None
    label: str | None = None
    known: str | None = None
    text: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)  # the features that are not numbers
    left_out: dict[str, str] = field(default_factory=dict)  # column: reason


def assign_roles(
    table: Table, samples: dict[str, Counter[str]], options: ReadOptions, recipe: Recipe | None
) -> Roles:
    """Follow the options, then the recipe, then what the names and cells suggest."""
    names = table.places
    roles = Roles(text=select_names(options.text_column, names, "--text-column"))
    if options.id_column:
        roles.id = find_name(options.id_column, names, "--id-column")
    elif recipe and recipe.id_column:
        roles.id = next(iter(matching_names(recipe.id_column, names)), None)
    if options.label_column:
        roles.label = find_name(options.label_column, names, "--label-column")
    if options.known_column:
        roles.known = find_name(options.known_column, names, "--known-column")
    chosen = select_names(options.columns, names, "--columns")
    included = select_names(options.include, names, "--include")
    excluded = select_names(options.exclude, names, "--exclude")
    if recipe and recipe.kind != "text":
        wanted = recipe.columns or recipe.feature_names
        if not wanted:
            raise ValueError("the model was fitted on a matrix with no names, so it takes a matrix")
        chosen = [find_name(name, names, "a column that the model needs") for name in wanted]
    elif recipe and not roles.text:
        found = [name for wanted in recipe.columns for name in matching_names(wanted, names)]
        if len(names) > 1 and len(found) != len(recipe.columns):
            raise ValueError(
                f"the model read its text from {listing(recipe.columns)}; "
                f"choose --text-column among: {listing(names)}"
            )
        roles.text = found
    kind = recipe.kind if recipe else options.kind
    if roles.text and (chosen or included or kind not in (None, "text")):
        raise ValueError("cluster on either a --text-column or other columns, not on both")

    spoken_for = {roles.id, roles.label, roles.known, *roles.text, *chosen, *included}
    free = [name for name in names if name not in spoken_for]
    numeric = {name for name, sample in samples.items() if mostly_numbers(sample)}
    reasons = {name: _reason_to_leave(name, table, samples[name], name in numeric) for name in free}
    reasons |= dict.fromkeys(excluded, "--exclude")
    roles.id = roles.id or next((name for name in free if reasons[name] == "an id"), None)
    roles.label = roles.label or next((name for name in free if reasons[name] == "a class"), None)
    usable = [name for name in free if not reasons[name]]

    if not (roles.text or chosen or included) and kind in (None, "text"):
        roles.text = _find_text(usable, numeric, samples, certain=kind == "text")
    if not roles.text:
        features = set(chosen or numeric.intersection(usable)).union(included)
        if not features:  # a table of categories alone
            features = {name for name in usable if 2 * len(samples[name]) <= samples[name].total()}
        features -= {roles.id, roles.label, roles.known, *excluded}
        roles.features = chosen if recipe else [name for name in names if name in features]
        roles.categories = [name for name in roles.features if name not in numeric]
        if not roles.features:
            raise ValueError(
                f"found nothing to cluster on; choose --text-column or --columns: {listing(names)}"
            )

    used = {roles.id, roles.label, roles.known, *roles.text, *roles.features}
    other = "not numbers; see --include"
    if roles.text or chosen:
        other = "not the --text-column" if roles.text else "not among the --columns"
    roles.left_out = {name: reasons.get(name) or other for name in names if name not in used}
    return roles


def _reason_to_leave(name: str, table: Table, sample: Counter[str], numeric: bool) -> str | None:
    if not sample:
        return "empty"
    fractional = numeric and not all(c.removesuffix(".0").lstrip("-").isdecimal() for c in sample)
    if CLASS_NAME.fullmatch(name) and not fractional:
        return "a class"
    if ID_NAME.fullmatch(name):
        return "an id"
    if fractional or _is_prose(sample) or TEXT_NAME.fullmatch(name) or len(table.places) == 1:
        return None
    first = name == next(iter(table.places))
    if len(sample) == sample.total() and (
        POSSIBLE_ID_NAME.fullmatch(name)
        or (first and not numeric)
        or (numeric and _counts_rows(list(sample), table.sample_step))
    ):
        return "an id"
    return None


def _counts_rows(cells: list[str], step: int) -> bool:
    """Whether cells, `step` rows apart, are row numbers or codes with leading zeros."""
    if len(cells) < 4 or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    padded = any(len(cell) > 1 and cell[0] == "0" for cell in cells)
    return padded or all(b == a + step for a, b in pairwise(map(int, cells)))


def _mean_length(sample: Counter[str]) -> float:
    return sum(map(len, sample)) / len(sample)


def _is_prose(sample: Counter[str]) -> bool:
    spaced_or_foreign = sum(" " in cell or not cell.isascii() for cell in sample)
    return _mean_length(sample) >= _PROSE_LENGTH and 2 * spaced_or_foreign > len(sample)


def _find_text(
    usable: list[str], numeric: set[str], samples: dict[str, Counter[str]], certain: bool
) -> list[str]:
    """The one column that holds the documents, if the table has any."""
    worded = [name for name in usable if name not in numeric]
    candidates = [name for name in worded if TEXT_NAME.fullmatch(name)]
    if not candidates and (certain or len(usable) == 1):
        candidates = worded
    if not candidates and len(usable) - len(worded) <= _FEW_NUMBERS:
        candidates = [name for name in worded if _is_prose(samples[name])]
        if any(map(TITLE_NAME.fullmatch, candidates)):  # a bibliography
            candidates = [name for name in candidates if not REFERENCE_NAME.fullmatch(name)]
    if certain and not candidates:
        raise ValueError(f"found no text; choose --text-column among: {listing(samples)}")
    return sorted(candidates, key=lambda name: -_mean_length(samples[name]))[:1]
