"""From columns of measurements to a data set."""

import numpy as np

import ibfcc
from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.extras import require


def encode_measurements(columns: dict[str, np.ndarray], recipe: Recipe | None) -> Dataset:
    """Pass columns, of numbers or of category names, through a new or a recipe's TableEncoder."""
    frame = require("pandas").DataFrame(columns)
    if recipe:
        return Dataset(recipe.encoder.transform(frame[recipe.columns]), recipe)
    encoder = ibfcc.TableEncoder()
    X = encoder.fit_transform(frame)
    recipe = Recipe(
        "measurements",
        [str(name) for name in encoder.get_feature_names_out()],
        X.shape[1],
        columns=list(columns),
        categories=[name for name, values in columns.items() if values.dtype == object],
        encoder=encoder,
    )
    return Dataset(X, recipe)
