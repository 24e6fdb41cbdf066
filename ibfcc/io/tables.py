"""From a table to a data set."""

import unicodedata

import numpy as np
from scipy import sparse

from ibfcc.io.cells import Table
from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.documents import vectorise
from ibfcc.io.measurements import encode_measurements
from ibfcc.io.numbers import GAPS, find_decimal_mark, parse_numbers
from ibfcc.io.options import ReadOptions
from ibfcc.io.roles import Roles, assign_roles
from ibfcc.io.wording import counted, listing, shorten

_ROWS_COMPARED = 5000


def read_table(table: Table, options: ReadOptions, recipe: Recipe | None) -> Dataset:
    missing = [*options.missing, *(recipe.missing if recipe else ())]
    gaps = GAPS | {cell.lower() for cell in missing}
    samples = table.samples(gaps)
    roles = assign_roles(table, samples, options, recipe)
    if roles.text:
        parts = zip(*map(table.column, roles.text), strict=True)
        texts = ["\n".join(c for c in part if c[:40].lower() not in gaps) for part in parts]
        data = vectorise(texts, options, recipe)
    else:
        numeric = (samples[name] for name in roles.features if name not in roles.categories)
        decimal = options.decimal or find_decimal_mark(numeric, table.delimiter)
        if decimal == ",":
            table.notes.append("Decimal mark: comma (--decimal)")
        columns = _parse_features(table, roles, decimal, gaps, recipe)
        data = _counts_or_measurements(
            columns, table, recipe.kind if recipe else options.kind, recipe
        )

    used = roles.text or roles.features
    if not recipe:
        data.recipe.columns, data.recipe.id_column, data.recipe.missing = used, roles.id, missing
    notes = [*table.notes, f"Columns used ({len(used):,}): {listing(used, 50)}"]
    if roles.id:
        data.ids = list(table.column(roles.id))
        notes.append(f"Ids: column {shorten(roles.id)}")
    if roles.label:
        data.labels = _labels(table, roles.label, gaps)
        notes.append(f"Classes, not clustered on: column {shorten(roles.label)}")
        if not (roles.text or recipe) and (fixed := _fixed_by(data.labels, columns)):
            data.cautions.append(
                f"The class fixes the value of these columns: {listing(fixed, 30)}. If they spell "
                "it out, the scores mean nothing: leave them out with --exclude or --columns."
            )
    if roles.known:
        data.known = _labels(table, roles.known, gaps)
    for reason in dict.fromkeys(roles.left_out.values()):
        names = [name for name, why in roles.left_out.items() if why == reason]
        notes.append(f"Left out ({reason}): {listing(names, 30)}")
    data.notes = notes + data.notes
    return data


def _categories(cells: list[str], gaps: frozenset[str]) -> np.ndarray:
    names = {c: None if c.lower() in gaps else unicodedata.normalize("NFC", c) for c in set(cells)}
    return np.array([names[cell] for cell in cells], dtype=object)


def _labels(table: Table, name: str, gaps: frozenset[str]) -> list[str]:
    return [cell or "" for cell in _categories(list(table.column(name)), gaps)]


def _fixed_by(labels: list[str], columns: dict[str, np.ndarray]) -> list[str]:
    """The columns that vary, but never within a class, such as its indicators."""
    rows = np.flatnonzero(np.array(labels, dtype=object) != "")
    rows = rows[:: len(rows) // _ROWS_COMPARED + 1]
    firsts: dict[str, int] = {}
    twins = [firsts.setdefault(labels[row], row) for row in rows.tolist()]
    if len(rows) < 3 * len(firsts):  # with so few rows a class, chance would do it
        return []
    same = (name for name, v in columns.items() if (v[rows] == v[twins]).all())
    return [name for name in same if len(set(columns[name][list(firsts.values())])) > 1]


def _parse_features(
    table: Table, roles: Roles, decimal: str, gaps: frozenset[str], recipe: Recipe | None
) -> dict[str, np.ndarray]:
    """The columns to cluster on, under the recipe's names and of its types if there is one."""
    keys = (recipe.columns or recipe.feature_names or []) if recipe else roles.features
    categories = set(recipe.categories if recipe else roles.categories)
    pairs = list(zip(keys, roles.features, strict=True))
    numeric = list(dict.fromkeys(name for key, name in pairs if key not in categories))
    numbers = dict(zip(numeric, parse_numbers(table, numeric, decimal, gaps), strict=True))
    return {
        key: _categories(list(table.column(name)), gaps) if key in categories else numbers[name]
        for key, name in pairs
    }


def _counts_or_measurements(
    columns: dict[str, np.ndarray], table: Table, kind: str | None, recipe: Recipe | None
) -> Dataset:
    if kind == "measurements" or (kind is None and not _look_like_counts(list(columns.values()))):
        data = encode_measurements(columns, recipe)
        if n_gaps := sum(int(np.isnan(v).sum()) for v in columns.values() if v.dtype != object):
            data.notes.append(f"Gaps: {counted(n_gaps, 'missing number')}")
        if not recipe and (constant := [name for name, v in columns.items() if _is_constant(v)]):
            data.notes.append(f"No effect, since they never vary: {listing(constant, 30)}")
        return data
    for name, values in columns.items():
        wrong = values.astype(bool) if values.dtype == object else values < 0
        if wrong.any():
            row = np.argmax(wrong)
            raise ValueError(
                f"row {table.row_numbers[row]} of column '{shorten(name)}' holds "
                f"'{shorten(values[row])}', which is no count; see --kind measurements"
            )
    X = sparse.csr_array(np.nan_to_num(np.array(list(columns.values()), dtype=np.float64).T))
    return Dataset(X, recipe or Recipe("counts", list(columns), len(columns)))


def _is_constant(values: np.ndarray) -> bool:
    if values.dtype == object:
        return len(set(values) - {None}) < 2
    return not np.fmin.reduce(values) < np.fmax.reduce(values)


def _look_like_counts(columns: list[np.ndarray]) -> bool:
    """Whole numbers without gaps that, unlike ages or heights, come near zero in most columns."""
    if any(v.dtype == object or not ((v >= 0) & (v == np.floor(v))).all() for v in columns):
        return False
    near_zero = sum(values.min() <= values.max() / 10 for values in columns)
    return len(columns) > 1 and near_zero >= 0.9 * len(columns)
