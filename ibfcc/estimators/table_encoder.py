"""Turn a table of measurements into non-negative features."""

from collections import Counter
from collections.abc import Sequence
from math import ceil
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

TAIL_SHARE = 0.05  # The bulk of a column leaves out this share of its values at each end.
OUTLIER_REACH = 3.0  # An outlier lies more than this many widths of the bulk beyond the bulk.
MARGIN = 0.1  # The share of the range, at each end, in which the opposite feature is zero.
MOST_NUMERIC_CODES = 10  # With more distinct numbers than this, text among them is a mistake.


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode measurements and categories as non-negative features with readable names.

    A numeric column becomes two features. ``"NAME high"`` is 0 in the lowest tenth of the column's
    range and rises linearly to 1 at its top; ``"NAME low"`` is its mirror image. The range leaves
    out wild outliers, and values beyond it count as its ends.

    A column of text, booleans or pandas categories becomes one feature per category,
    ``"NAME=CATEGORY"``. A missing value, like a category that `fit` did not see, adds to none of
    its column's features. A column that never varies has no features.

    Parameters
    ----------
    categorical : list of str or int, optional
        Names or positions of columns to treat as categories even if they hold numbers.
    max_categories : int, default=100
        The most features that one column gives. If it has more categories, the rarest share the
        feature ``"NAME (other)"``.

    Attributes
    ----------
    ranges_ : ndarray of shape (n_features_in_, 2)
        The values that count as wholly low and wholly high; NaN for a column without a scale.
    categories_ : list of lists of str
        Each column's categories that have a feature of their own; empty for a numeric column.
    rare_categories_ : list of lists of str
        Each column's categories that share a feature.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Present if the table had column names.

    Examples
    --------
    >>> encoder = TableEncoder().fit([[-2.0, "a"], [6.0, "b"]])
    >>> encoder.get_feature_names_out(["dose", "arm"]).tolist()
    ['dose high', 'dose low', 'arm=a', 'arm=b']
    >>> encoder.transform([[2.0, "b"], [None, "a"]]).round(2).tolist()
    [[0.44, 0.44, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]]
    """

    def __init__(
        self, *, categorical: Sequence[str | int] | None = None, max_categories: int = 100
    ) -> None:
        self.categorical = categorical
        self.max_categories = max_categories

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn each column's range or categories. `y` is ignored."""
        check_scalar(self.max_categories, "max_categories", Integral, min_val=2)
        columns = self._columns(X, reset=True)
        names = self._input_names()
        declared = self._declared_positions()
        ranges = np.full((len(columns), 2), np.nan)
        categories: list[list[str]] = [[] for _ in columns]
        rare: list[list[str]] = [[] for _ in columns]
        for position, (column, name) in enumerate(zip(columns, names, strict=True)):
            if position in declared or _holds_categories(column, name):
                categories[position], rare[position] = _learn_categories(
                    _as_labels(column), self.max_categories
                )
            else:
                ranges[position] = _learn_range(_as_numbers(column, name))
        if np.isnan(ranges).all() and not any(categories):
            raise ValueError(
                f"No column varies over the table's {len(columns[0])} sample(s), "
                "so there is nothing to encode."
            )
        self.ranges_, self.categories_, self.rare_categories_ = ranges, categories, rare
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the features of each row: a dense array with values in [0, 1]."""
        check_is_fitted(self, "ranges_")
        columns = self._columns(X, reset=False)
        widths = [len(self._suffixes(position)) for position in range(len(columns))]
        features = np.zeros((len(columns[0]), sum(widths)), order="F")
        blocks = np.split(features, np.cumsum(widths)[:-1], axis=1)
        for position, name in enumerate(self._input_names()):
            column, block = columns[position], blocks[position]
            if categories := self.categories_[position]:
                _encode_labels(
                    _as_labels(column), categories, self.rare_categories_[position], block
                )
            elif block.size:
                _encode_numbers(_as_numbers(column, name), self.ranges_[position], block)
        return features

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Return the features' names, such as ``"BDNF_N high"`` and ``"sex=F"``."""
        check_is_fitted(self, "ranges_")
        return np.array(
            [
                f"{name}{suffix}"
                for position, name in enumerate(self._input_names(input_features))
                for suffix in self._suffixes(position)
            ],
            dtype=object,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, *, reset: bool) -> list[Any]:
        """Split the table into columns, each of which keeps its own type."""
        if hasattr(X, "iloc") and X.ndim == 2 and X.size:
            if X.dtypes.nunique() == 1 and isinstance(X.dtypes.iloc[0], np.dtype):
                columns = list(X.to_numpy().T)  # On a wide table, far faster than a Series each.
            else:
                columns = [column for _, column in X.items()]
        else:
            # NumPy would turn a list that mixes numbers and text into text alone.
            dtype = object if isinstance(X, list | tuple) else None
            columns = list(check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self).T)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return columns

    def _input_names(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _declared_positions(self) -> set[int]:
        """The positions of the columns that `categorical` lists."""
        if isinstance(self.categorical, str | Integral):
            raise ValueError(f"categorical must be a list of columns, not {self.categorical!r}.")
        positions: dict[Any, int] = {name: index for index, name in enumerate(self._input_names())}
        positions |= {index: index for index in range(self.n_features_in_)}
        declared = [] if self.categorical is None else self.categorical
        if unknown := [column for column in declared if column not in positions]:
            raise ValueError(f"categorical lists columns that the table lacks: {unknown}.")
        return {positions[column] for column in declared}

    def _suffixes(self, position: int) -> list[str]:
        """What follows a column's name in the name of each of its features."""
        if not np.isnan(self.ranges_[position, 0]):
            return [" high", " low"]
        other = [" (other)"] if self.rare_categories_[position] else []
        return [f"={category}" for category in self.categories_[position]] + other


def _cells(column: Any) -> list[Any]:
    """The column's cells, with None for every kind of gap: NaN, NaT, NA and blank text."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(column.notna(), None)
    return [None if _is_gap(cell) else cell for cell in column.tolist()]


def _is_gap(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    same = cell == cell  # NaN differs from itself, and pandas' NA compares as NA.
    return same is not True and same is not np.True_


def _is_number(cell: Any) -> bool:
    """Whether the cell is a number, or text that spells one."""
    try:
        float(cell)
    except TypeError, ValueError:
        return False
    return not isinstance(cell, bool | np.bool_)


def _holds_categories(column: Any, name: str) -> bool:
    if column.dtype.kind in "iufmM":
        return False
    if column.dtype.kind == "b" or column.dtype.name == "category":
        return True
    distinct = set(_cells(column)) - {None}
    text = sorted(str(cell) for cell in distinct if not _is_number(cell))
    if text and len(distinct) - len(text) > max(MOST_NUMERIC_CODES, len(text)):
        raise ValueError(
            f"Column {name!r} holds numbers and also {text[0]!r}. Replace that with NaN if it "
            "marks a missing value, or list the column in `categorical`."
        )
    return bool(text)


def _as_numbers(column: Any, name: str) -> NDArray[np.float64]:
    """The column as floats, with NaN for a gap. Dates and durations become seconds."""
    if column.dtype.kind in "mM":
        times = np.asarray(column, dtype=f"{column.dtype.kind}8[us]")
        return np.where(np.isnat(times), np.nan, times.astype(np.int64) / 1e6)
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    try:
        numbers = np.ascontiguousarray(column if plain else _cells(column), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} should hold numbers: {error}.") from error
    if (infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"Column {name!r} is infinite in row {infinite.argmax()}. "
            "Replace that with a number, or with NaN if it is missing."
        )
    return numbers


def _as_labels(column: Any) -> list[str | None]:
    """The column as text. 2 and 2.0 read alike, since one gap makes floats of integer codes."""
    cells = _cells(column)
    labels: dict[Any, str | None] = {None: None}
    for cell in set(cells) - {None}:
        whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
        labels[cell] = str(int(cell) if whole else cell).strip()
    return [labels[cell] for cell in cells]


def _learn_categories(labels: list[str | None], most: int) -> tuple[list[str], list[str]]:
    """The categories that get a feature each, and those that share one."""
    counts = Counter(label for label in labels if label is not None)
    if len(counts) < 2:
        return [], []
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    kept = most if len(ranked) <= most else most - 1
    return sorted(ranked[:kept]), sorted(ranked[kept:])


def _bulk(ordered: NDArray[np.float64]) -> tuple[float, float]:
    """The ends of sorted values, once their tails are left out."""
    tail = min(ceil(TAIL_SHARE * len(ordered)), (len(ordered) - 1) // 2)
    return ordered[tail], ordered[-1 - tail]


def _learn_range(numbers: NDArray[np.float64]) -> tuple[float, float]:
    """The least and greatest values that are not outliers, or NaN if nothing varies."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.nan, np.nan
    low, high = _bulk(ordered)
    if low == high:  # Nearly all values are the same, so the few others set the scale.
        other_low, other_high = _bulk(ordered[ordered != low])
        low, high = min(low, other_low), max(high, other_high)
    reach = OUTLIER_REACH * (high - low)
    first = np.searchsorted(ordered, low - reach)
    last = np.searchsorted(ordered, high + reach, side="right") - 1
    return ordered[first], ordered[last]


def _encode_numbers(
    numbers: NDArray[np.float64], ends: NDArray[np.float64], block: NDArray[np.float64]
) -> None:
    low, high = ends
    scaled = (np.clip(numbers, low, high) - low) / (high - low)
    # fmax takes the other operand where one is NaN, so a gap is neither high nor low.
    np.fmax((scaled - MARGIN) / (1 - MARGIN), 0, out=block[:, 0])
    np.fmax(1 - scaled / (1 - MARGIN), 0, out=block[:, 1])


def _encode_labels(
    labels: list[str | None], categories: list[str], rare: list[str], block: NDArray[np.float64]
) -> None:
    places: dict[str | None, int] = dict.fromkeys(rare, len(categories))
    places.update((category, place) for place, category in enumerate(categories))
    codes = np.array([places.get(label, -1) for label in labels])
    rows = np.flatnonzero(codes >= 0)
    block[rows, codes[rows]] = 1
