"""The file from which an out-of-core fit resumes. Like a saved model, it holds no pickle."""

import json
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from ibfcc.io.atomic import replacing
from ibfcc.io.model_codec import decode, encode
from ibfcc.io.options import FilePath
from ibfcc.io.source import reading_as


class Checkpoint:
    """`stages` has the latest state of each stage of one fit, which `identity` describes."""

    def __init__(self, path: FilePath, identity: dict[str, Any], seconds: float) -> None:
        self.path, self.identity, self.seconds = Path(path), identity, seconds
        self.stages: dict[str, Any] = {}
        self.saved_at = monotonic()
        if self.path.exists():
            self._read()
        else:
            self.save()  # a path that can't be written is better found out now

    def save_if_due(self) -> None:
        if monotonic() - self.saved_at >= self.seconds:
            self.save()

    def save(self) -> None:
        arrays: list[np.ndarray] = []
        stages = {name: encode(state, arrays) for name, state in self.stages.items()}
        header = json.dumps({"identity": self.identity, "stages": stages})
        with replacing(self.path) as (draft,), draft.open("wb") as stream:
            np.savez(stream, *arrays, header=np.array(header))
        self.saved_at = monotonic()

    def _read(self) -> None:
        try:
            with (
                reading_as("an ibfcc checkpoint"),
                self.path.open("rb") as stream,
                np.load(stream) as archive,
            ):
                header = json.loads(archive["header"].item())
                saved = dict(header["identity"])
                arrays = [archive[f"arr_{number}"] for number in range(len(archive) - 1)]
                stages = {name: decode(state, arrays) for name, state in header["stages"].items()}
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from error
        if differing := [name for name, value in self.identity.items() if saved.get(name) != value]:
            raise ValueError(
                f"{self.path} is the checkpoint of a fit that differs in its "
                f"{', '.join(differing)}. Delete it, or choose another path."
            )
        self.stages = stages
