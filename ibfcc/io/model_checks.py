"""Whether the parts of a saved model fit each other. A solver's model checks its own shapes."""

from typing import Any

import numpy as np
from scipy import sparse

from ibfcc.io.dataset import KINDS, Recipe
from ibfcc.io.model_codec import ESTIMATORS, has_type
from ibfcc.kernels.rows import Rows


def check_model(estimator: Any, recipe: Recipe | None) -> None:
    if type(estimator).__name__ not in ESTIMATORS:
        raise ValueError(
            f"a model is one of {', '.join(ESTIMATORS)}, not {type(estimator).__name__}"
        )
    _check_attributes(estimator)
    _try_a_row(estimator._model)
    if recipe is not None:
        _check_recipe(recipe, estimator.n_features_in_)


def _check_attributes(estimator: Any) -> None:
    model, fitted = estimator._model, vars(estimator)
    method = getattr(estimator, "method", type(estimator).__name__)
    if type(model).__name__ != f"{method.capitalize()}Model":
        raise ValueError(f"the method is {method}, but the fit is a {type(model).__name__}")
    n_features, n_clusters = len(model.used), model.n_clusters
    if type(estimator.n_features_in_) is not int or estimator.n_features_in_ != n_features:
        raise ValueError(f"n_features_in_ should be {n_features}")
    if any(getattr(model, name, 1) <= 0 for name in ("t_u", "t_v")):
        raise ValueError("a temperature is not above 0")
    n_rows = len(fitted.get("labels_", ()))
    shapes = {
        "labels_": (n_rows,),
        "memberships_": (n_rows, n_clusters),
        "feature_names_in_": (n_features,),
        "given_names_": (n_clusters,),
    }
    for name, shape in shapes.items():
        if fitted.get(name) is not None and np.shape(fitted[name]) != shape:
            raise ValueError(f"{name} should have the shape {shape}")
    if n_rows:
        labels = estimator.labels_
        if labels.dtype.kind != "i" or labels.min() < 0 or labels.max() >= n_clusters:
            raise ValueError(f"labels_ should run from 0 to {n_clusters - 1}")


def _try_a_row(model: Any) -> None:
    """Numbers that no fit gives, such as NaN or a temperature of 0, show in a row's memberships."""
    row = Rows.of(sparse.csr_array(model.used[None].astype(np.float64)))
    with np.errstate(all="ignore"):
        memberships = model.assign(row, 1, np.float64).memberships
    if not abs(memberships.sum() - 1) < 1e-3:
        raise ValueError("its numbers give no memberships")


def _check_recipe(recipe: Recipe, n_features: int) -> None:
    if recipe.n_features != n_features:
        raise ValueError(
            f"the recipe gives {recipe.n_features} features, but the model has {n_features}"
        )
    names = recipe.feature_names
    sound = {
        "kind": recipe.kind in KINDS,
        "feature_names": recipe.kind == "counts" if names is None else len(names) == n_features,
        "ngrams": recipe.ngrams >= 1,
        "first_index": recipe.first_index in (None, 0, 1),
        "columns": recipe.kind != "counts" or len(recipe.columns) in (0, n_features),
        "encoder": recipe.kind != "measurements" or _encodes(recipe),
    }
    for name, holds in sound.items():
        if not holds:
            raise ValueError(f"the recipe's {name} can't be right")


def _encodes(recipe: Recipe) -> bool:
    encoder, n_columns = recipe.encoder, len(recipe.columns)
    return (
        type(encoder).__name__ == "TableEncoder"
        and encoder.feature_names_in_.tolist() == recipe.columns
        and (encoder.ranges_.shape, encoder.ranges_.dtype.kind) == ((n_columns, 2), "f")
        and all(
            has_type(names, list[list[str]])
            for names in (encoder.categories_, encoder.rare_categories_)
        )
        and encoder.get_feature_names_out().tolist() == recipe.feature_names
    )
