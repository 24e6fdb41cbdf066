"""What the models of all solvers share."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ibfcc.solvers.columns import column_map_of


@dataclass(frozen=True, eq=False)
class Frozen:
    """A model is its fields. What it caches, such as padded tables, is made again after loading."""

    used: NDArray  # for each of the K columns, whether the model's arrays have a row for it

    @cached_property
    def column_map(self) -> NDArray:
        return column_map_of(self.used)

    @property
    def n_used(self) -> int:
        return int(np.count_nonzero(self.used))

    def check_shapes(self, **shapes: tuple[int, ...]) -> None:
        """Models come from files too, and the kernels trust their shapes."""
        if self.used.dtype != np.bool_ or self.used.ndim != 1 or not self.used.any():
            raise ValueError("the model does not say which columns it uses")
        for name, shape in shapes.items():
            array = getattr(self, name)
            if array.shape != shape or array.dtype.kind != "f" or 0 in shape:
                raise ValueError(f"the model's {name} should be real numbers of shape {shape}")

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
