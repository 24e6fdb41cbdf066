"""Saved models with one part changed and valid checksums, as no accident would leave them."""

import copy
import io
import json
import warnings
import zipfile

import numpy as np

import ibfcc

VALUES = [None, True, 0, -1, 10**30, -2.5, 1e308, float("nan"), "x", [], [1], ["x"], {}]
VALUES += [{"array": 0}, {"array": -1}, {"texts": ["x"]}, {"texts": [["x"]]}]
ARRAY_EDITS = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[:0],
    lambda array: array.T,
    lambda array: array[None],
    lambda array: array.ravel()[0].reshape(()),
    lambda array: np.concatenate([array, array]),
    lambda array: np.zeros_like(array),
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, np.inf),
    lambda array: array * -1.0,
    lambda array: array.astype(array.dtype.newbyteorder()),
    *(lambda array, kind=kind: array.astype(kind) for kind in ("?", "i1", "f2", "g", "c8", "U3")),
]


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read("model.json"))
        names = [f"{number}.npy" for number in range(header["n_arrays"])]
        return header, [np.load(io.BytesIO(archive.read(name))) for name in names]


def write(path, header, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(header))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array)
    return path


def edited_nodes(node):
    """Copies of a JSON value with one item removed or replaced. Lists change at their start."""
    keys = list(node) if isinstance(node, dict) else [0] if isinstance(node, list) and node else []
    for key in keys:
        shorter = copy.copy(node)
        del shorter[key]
        yield f"{key} removed", shorter
        for what, value in [*((repr(value), value) for value in VALUES), *edited_nodes(node[key])]:
            changed = copy.copy(node)
            changed[key] = value
            yield f"{key} {what}", changed


def edits(header, arrays):
    for what, changed in edited_nodes(header):
        yield what, changed, arrays
    for number, array in enumerate(arrays):
        for kind, edit in enumerate(ARRAY_EDITS if array.size else []):
            changed = [*arrays[:number], edit(array), *arrays[number + 1 :]]
            yield f"array {number} edit {kind}", header, changed


def faults(model_path, data_path, step=1):
    """The edits after which loading and using the model raise anything but a ValueError."""
    warnings.simplefilter("ignore")
    X = ibfcc.io.read(data_path, recipe=ibfcc.io.load_with_recipe(model_path)[1]).X
    original, found = parts_of(model_path), []
    for what, header, arrays in list(edits(*original))[::step]:
        try:
            model, recipe = ibfcc.io.load_with_recipe(write("edited.ibfcc", header, arrays))
            if header["recipe"] != original[0]["recipe"]:
                ibfcc.io.read(data_path, recipe=recipe)
            n_clusters = model.transform(X).shape[1]
            assert set(model.predict(X)) <= set(range(n_clusters))
            assert len(model.top_features(2)) == len(model.feature_memberships_) == n_clusters
            if hasattr(model, "typicality"):
                model.typicality(X)
            if hasattr(model, "explain"):
                model.explain(X[[0]])
        except ValueError:
            continue
        except Exception as error:
            found.append(f"{what}: {error!r}")
    return found
