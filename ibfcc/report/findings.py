"""What a report says, whatever its form. Every list is bounded, so its size is too."""

import copy
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from ibfcc import metrics
from ibfcc.analysis import overview
from ibfcc.io.dataset import Dataset
from ibfcc.io.wording import excerpt, shorten

MOST_CLUSTERS = 500
_MOST_CLASSES = 1000  # the adjusted mutual information takes too long with more
_LEAST_OVERLAP = 0.001


@dataclass
class Row:
    id: str
    excerpt: str
    known_class: str
    membership: float
    typicality: float | None


@dataclass
class Cluster:
    number: int
    size: int
    features: list[str]
    typical: list[Row]
    nearest: list[tuple[int, float]]  # cluster, overlap
    main_class: tuple[str, float] | None  # the commonest class and its share
    p_value: str | None


@dataclass
class Pull:
    """One side of a row that straddles two clusters."""

    cluster: int
    membership: float
    features: list[str]


class Findings:
    """The facts about a model and its data. The arguments are those of `write_report`."""

    def __init__(
        self,
        model: Any,
        data: Dataset,
        selection: Any = None,
        stability: Any = None,
        sizes: np.ndarray | None = None,
    ) -> None:
        if not hasattr(model, "memberships_"):  # it was fitted out of core
            memberships, model = np.asarray(model.transform(data.X)), copy.copy(model)
            model.memberships_, model.labels_ = memberships, memberships.argmax(axis=1)
        if (len(model.memberships_), model.n_features_in_) != data.X.shape:
            raise ValueError("The model was not fitted on this data set.")
        self.model, self.data, self.selection, self.stability = model, data, selection, stability
        self.n_clusters = model.memberships_.shape[1]
        own_sizes = np.bincount(model.labels_, minlength=self.n_clusters)
        self.sizes = own_sizes if sizes is None else sizes
        self.is_sample = self.sizes.sum() > len(model.labels_)
        self.sharpness = model.memberships_.max(axis=1)
        self.filled = ~data.empty_rows()
        self.noun, self.feature = (
            ("document", "term") if data.kind == "text" else ("row", "feature")
        )
        self.names = overview.cluster_names(model)
        self.titles = [shorten(title, 30) for title in overview.cluster_titles(model)]

    @property
    def choice(self) -> str:
        """How the number of clusters was chosen, if it was."""
        if not self.selection:
            return ""
        raised = f" The guidance needs {self.n_clusters}."
        return self.selection.note + raised * (self.n_clusters > self.selection.best)

    @cached_property
    def typicality(self) -> np.ndarray | None:
        return self.model.typicality(self.data.X) if hasattr(self.model, "typicality") else None

    @cached_property
    def top_features(self) -> list[list[str]]:
        names = self.model.top_features(10, self.data.feature_names)
        return [[shorten(name, 30) for name in cluster] for cluster in names]

    def clusters(self) -> list[Cluster]:
        """The clusters in the model's order; only the largest if there are very many."""
        shown = np.sort(np.argsort(-self.sizes, kind="stable")[:MOST_CLUSTERS])
        fit = 1 if self.typicality is None else np.maximum(self.typicality, 1e-6)
        scores = self.sharpness * self.filled * fit
        n_rows = 3 if len(shown) <= 100 else 1
        typical = overview.best_rows(self.model.labels_, scores, self.n_clusters, n_rows)
        shared = overview.overlap(self.model.memberships_[:, shown])
        np.fill_diagonal(shared, 0)
        main_classes, p_values = self._classes_of_clusters()
        return [
            Cluster(
                number,
                int(self.sizes[number]),
                self.top_features[number],
                [self._row(row) for row in typical[number]],
                [(shown[c], near[c]) for c in np.argsort(-near)[:3] if near[c] >= _LEAST_OVERLAP],
                main_classes.get(number),
                p_values.get(number),
            )
            for number, near in zip(shown.tolist(), shared, strict=True)
        ]

    def straddlers(self, n: int = 12) -> list[tuple[Row, Pull, Pull]]:
        """Rows shared between two clusters, with the features that pull each way."""
        found = []
        for row, own, other in overview.straddling_rows(self.model.memberships_, self.filled, n):
            sides: tuple[list[str], list[str]] = ([], [])
            if hasattr(self.model, "explain"):
                reasons = self.model.explain(
                    self.data.X[[row]], own, other, self.data.feature_names
                )
                sides = _opposed(reasons.features, reasons.contributions)
            shares = self.model.memberships_[row]
            pulls = Pull(own, shares[own], sides[0]), Pull(other, shares[other], sides[1])
            found.append((self._row(row), *pulls))
        return found

    def least_typical(self, n: int = 8) -> list[Row]:
        if self.typicality is None:
            return []
        rows = np.flatnonzero(self.filled)
        return [
            self._row(row) for row in rows[np.argsort(self.typicality[rows], kind="stable")[:n]]
        ]

    @cached_property
    def scores(self) -> dict[str, str]:
        """The scores against known classes, if there are any."""
        rows, classes = self.data.labelled_rows()
        if not len(rows):
            return {}
        codes, labels = metrics.label_codes(classes), self.model.labels_[rows]
        scores = {
            "F-measure": f"{metrics.f_measure(codes, labels):.3f}",
            "entropy": f"{metrics.entropy(codes, labels):.3f}",
            "clustering score": f"{metrics.clustering_score(codes, labels):.2g}",
        }
        if codes.max() < _MOST_CLASSES:
            scores["adjusted mutual information"] = (
                f"{adjusted_mutual_info_score(codes, labels):.3f}"
            )
        return scores

    def settings(self) -> dict[str, str]:
        settings = {"ibfcc": version("ibfcc"), "estimator": type(self.model).__name__}
        for name, value in self.model.get_params().items():
            if name not in ("callback", "verbose", "n_threads"):
                settings[name] = shorten(value)
                if isinstance(used := getattr(self.model, f"{name}_", None), float):
                    settings[name] += f" ({used:.3g})"
        ending = "converged" if self.model.converged_ else "stopped before converging"
        return settings | {"iterations": f"{self.model.n_iter_}, {ending}"}

    def _row(self, row: int) -> Row:
        data = self.data
        return Row(
            shorten(data.ids[row]) if data.ids else str(row + 1),
            excerpt(data.texts[row], 200) if data.texts else "",
            shorten(data.labels[row]) if data.labels else "",
            self.sharpness[row],
            None if self.typicality is None else self.typicality[row],
        )

    def _classes_of_clusters(self) -> tuple[dict[int, tuple[str, float]], dict[int, str]]:
        rows, classes = self.data.labelled_rows()
        if not len(rows):
            return {}, {}
        labels = self.model.labels_[rows]
        sizes = np.bincount(labels)
        main: dict[int, tuple[str, float]] = {}
        for (cluster, name), n in Counter(zip(labels.tolist(), classes, strict=True)).most_common():
            main.setdefault(cluster, (shorten(name), n / sizes[cluster]))
        texts = map(_from_logarithm, metrics.log_p_values(classes, labels))
        return main, dict(zip(np.flatnonzero(sizes).tolist(), texts, strict=True))


def _opposed(features: Any, contributions: Any, n: int = 5) -> tuple[list[str], list[str]]:
    """The features most in favour of one cluster, and those most in favour of the other."""
    ranked = list(zip(features, contributions, strict=True))
    return (
        [shorten(name, 30) for name, value in ranked[:n] if value > 0],
        [shorten(name, 30) for name, value in ranked[::-1][:n] if value < 0],
    )


def _from_logarithm(natural: float) -> str:
    """A probability as text, even if it is too small for a float."""
    if natural > -700:
        return f"{math.exp(natural):.2g}"
    return f"< 1e{math.ceil(natural / math.log(10))}"
