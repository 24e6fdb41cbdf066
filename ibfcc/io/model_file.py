"""Saved models: a zip archive of JSON and arrays, with no pickle. See docs/formats.md."""

import json
import os
import zipfile
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ibfcc.io.atomic import replacing
from ibfcc.io.dataset import Recipe
from ibfcc.io.model_checks import check_model
from ibfcc.io.model_codec import decode, encode
from ibfcc.io.options import FilePath
from ibfcc.io.source import Refusal, reading_as

FORMAT_VERSION = 1
_HEADER = "model.json"


def save(estimator: Any, path: FilePath, recipe: Recipe | None = None) -> None:
    """Write a fitted estimator and, for `ibfcc predict`, the `recipe` of its data set."""
    check_is_fitted(estimator)
    check_model(estimator, recipe)
    arrays: list[np.ndarray] = []
    header = {
        "format": "ibfcc",
        "version": FORMAT_VERSION,
        "estimator": encode(estimator, arrays),
        "recipe": encode(recipe, arrays),
        "n_arrays": len(arrays),
    }
    with replacing(path) as (draft,), zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: FilePath) -> Any:
    """Read the estimator that `save` or `ibfcc fit` wrote. No code in the file is ever run."""
    return load_with_recipe(path)[0]


def load_with_recipe(path: FilePath) -> tuple[Any, Recipe]:
    """The estimator, and the recipe with which `read` gives a new file the right features."""
    with open(path, "rb") as stream:
        try:
            with reading_as("an ibfcc model"), zipfile.ZipFile(stream) as archive:
                return _unpack(archive, os.fstat(stream.fileno()).st_size)
        except Refusal as error:
            raise ValueError(f"{path}: {error}") from error


def _unpack(archive: zipfile.ZipFile, n_bytes: int) -> tuple[Any, Recipe]:
    if sum(member.file_size for member in archive.infolist()) > n_bytes:
        raise ValueError("it unpacks to more than its size")  # a small file can't exhaust memory
    header = json.loads(archive.read(_HEADER))
    if header["format"] != "ibfcc" or header["version"] < 1:
        raise ValueError("its header names another format")
    if header["version"] > FORMAT_VERSION:
        raise Refusal(
            f"a newer ibfcc wrote this model in format {header['version']}, and this one reads "
            f"up to {FORMAT_VERSION}; upgrade ibfcc"
        )
    arrays = []
    for number in range(header["n_arrays"]):
        with archive.open(f"{number}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is tested only at the end of a member
                raise ValueError(f"array {number} is longer than it declares")
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            raise ValueError(f"array {number} holds {array.dtype}")
        arrays.append(array.astype(array.dtype.newbyteorder("="), copy=False))
    estimator, recipe = decode(header["estimator"], arrays), decode(header["recipe"], arrays)
    check_model(estimator, recipe)
    if recipe is None:
        names = getattr(estimator, "feature_names_in_", None)
        recipe = Recipe("counts", None if names is None else list(names), estimator.n_features_in_)
    return estimator, recipe
