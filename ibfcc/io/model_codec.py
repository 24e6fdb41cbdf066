"""Fitted objects as JSON and plain arrays, and back. Only the classes listed here are built."""

import math
from dataclasses import fields, is_dataclass
from importlib import import_module
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

import ibfcc

ESTIMATORS = ("IBFCC", "FCM", "FCCM", "FCCI", "RFCC")
_DATACLASS_HOMES = {
    "Recipe": "ibfcc.io.dataset",
    "AnnealedModel": "ibfcc.solvers.annealed.model",
    "PublishedModel": "ibfcc.solvers.alternating.published",
    "FcmModel": "ibfcc.solvers.alternating.fcm",
    "FccmModel": "ibfcc.solvers.alternating.fccm",
    "FcciModel": "ibfcc.solvers.alternating.fcci",
    "RfccModel": "ibfcc.solvers.alternating.rfcc",
}
# These belong to the process that fitted the model, so they return to their defaults.
_NOT_SAVED = ("callback", "n_threads", "verbose")


def _class_named(name: str) -> Any:
    if name in _DATACLASS_HOMES:
        return getattr(import_module(_DATACLASS_HOMES[name]), name)
    if name in (*ESTIMATORS, "TableEncoder"):
        return getattr(ibfcc, name)
    raise ValueError(f"a model file cannot hold a {name}")


def _is_fitted_attribute(name: str) -> bool:
    return name == "_model" or (name.endswith("_") and not name.startswith("_"))


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON. Its numeric arrays are appended to `arrays` and named by position."""

    def encode_all(items: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(item, arrays) for name, item in items.items()}

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"texts": encode(value.tolist(), arrays)}
        arrays.append(value)
        return {"array": len(arrays) - 1}

    name = type(value).__name__
    if _class_named(name) is not type(value):
        raise ValueError(f"a model file cannot hold a {name} from {type(value).__module__}")
    if is_dataclass(value):
        arguments = {
            field.name: getattr(value, field.name) for field in fields(value) if field.init
        }
        return {"class": name, "arguments": encode_all(arguments)}
    arguments = {k: v for k, v in value.get_params(deep=False).items() if k not in _NOT_SAVED}
    if not isinstance(arguments.get("random_state"), int | np.integer):
        arguments.pop("random_state", None)
    if not isinstance(arguments.get("init", ""), str):
        arguments["init"] = np.asarray(arguments["init"])
    fitted = {k: v for k, v in vars(value).items() if _is_fitted_attribute(k)}
    return {"class": name, "arguments": encode_all(arguments), "fitted": encode_all(fitted)}


def decode(node: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(node, list):
        return [decode(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "texts" in node:
        return np.array(node["texts"], dtype=object)
    arguments = {name: decode(item, arrays) for name, item in node["arguments"].items()}
    kind = _class_named(node["class"])
    if is_dataclass(kind):
        for name, annotation in get_type_hints(kind).items():
            if name in arguments and not has_type(arguments[name], annotation):
                raise ValueError(f"the {name} of its {node['class']} has the wrong type")
    value = kind(**arguments)
    for name, item in node.get("fitted", {}).items():
        if is_dataclass(kind) or not _is_fitted_attribute(name):
            raise ValueError(f"{name} is not a fitted attribute")
        setattr(value, name, decode(item, arrays))
    return value


def has_type(value: Any, annotation: Any) -> bool:
    if isinstance(annotation, UnionType):
        return any(has_type(value, option) for option in get_args(annotation))
    if get_origin(annotation) is list:
        (item_type,) = get_args(annotation)
        return isinstance(value, list) and all(has_type(item, item_type) for item in value)
    if annotation == NDArray:
        return isinstance(value, np.ndarray) and value.dtype != object
    if annotation is float:
        return not math.isnan(value) if type(value) is float else has_type(value, int)
    if annotation is int:
        return type(value) is int and abs(value) < 2**63
    return annotation is Any or type(value) is annotation
