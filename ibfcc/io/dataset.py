"""What reading a file gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

KINDS = ("text", "counts", "measurements")


@dataclass
class Recipe:
    """How a file became a matrix, so that another file can be given the same columns."""

    kind: str  # one of KINDS
    feature_names: list[str] | None = None  # None where the columns only have numbers
    n_features: int = 0
    id_column: str | None = None
    columns: list[str] = field(default_factory=list)  # the columns of a table that were used
    categories: list[str] = field(default_factory=list)  # those of them that hold no numbers
    missing: list[str] = field(default_factory=list)
    encoder: Any = None  # the fitted TableEncoder
    stop_words: list[str] = field(default_factory=list)
    ngrams: int = 1
    first_index: int | None = None  # SVMlight's number for the first column


@dataclass
class Dataset:
    """A matrix that is ready to cluster, with one row for each record of the file, in order."""

    X: Any
    recipe: Recipe
    ids: list[str] = field(default_factory=list)  # row numbers from 1 where the file has none
    labels: list[str] | None = None  # known classes; "" where a row has no single class
    known: list[str] | None = None  # clusters to guide the fit with; "" where a row has none
    texts: list[str] | None = None
    notes: list[str] = field(default_factory=list)  # how the file was read, a line a fact
    cautions: list[str] = field(default_factory=list)  # what may make the results mislead
    name: str = ""

    @property
    def kind(self) -> str:
        return self.recipe.kind

    @property
    def feature_names(self) -> list[str] | None:
        return self.recipe.feature_names

    def empty_rows(self) -> np.ndarray:
        """A mask of the rows that hold nothing to cluster on."""
        return np.asarray(self.X.sum(axis=1)).ravel() == 0

    def labelled_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows whose class is known, and those classes."""
        labels = np.array(self.labels or [], dtype=object)
        rows = np.flatnonzero(labels != "")
        return rows, labels[rows]
