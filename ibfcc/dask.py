"""Fits a corpus whose rows lie on the workers of a Dask cluster. See docs/scale.md.

`blocks` is a Dask array, or a list of delayed or future matrices of whole rows. Each task runs on
the one thread that Dask gave it. `client` is by default the current `distributed.Client`.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ibfcc.estimators import inputs
from ibfcc.estimators.ibfcc import IBFCC
from ibfcc.estimators.large import Plan, has_rows
from ibfcc.io.extras import require
from ibfcc.kernels.rows import Rows
from ibfcc.solvers.annealed import excerpts, streaming
from ibfcc.solvers.annealed.excerpts import Excerpt
from ibfcc.solvers.annealed.model import AnnealedModel
from ibfcc.solvers.annealed.streaming import Statistics
from ibfcc.solvers.contract import Model

dask, distributed, arrays = (
    require(name, "dask") for name in ("dask", "distributed", "dask.array")
)
_MOST_PILES = 32  # that are brought together in one place


def fit(model: IBFCC, blocks: Any, client: Any = None, *, sample_size: int | None = None) -> IBFCC:
    """Fit the model, and return it. It has no `memberships_` or `labels_`: see `transform`.

    The workers draw `sample_size` rows, this process anneals them on the model's `n_threads`, and
    the workers then add up all rows. The result does not depend on the number of workers.
    """
    if not isinstance(model, IBFCC) or model.method != "annealed":
        raise ValueError('ibfcc.dask.fit needs an IBFCC with method="annealed".')
    client, parts = client or distributed.get_client(), _parts_of(blocks)
    with model._draft() as draft:
        plan = draft._plan(sample_size)
        sample = _draw(client, parts, plan)
        add_up = partial(_add_up, client, parts, sample.n_rows)
        draft._finish(draft._anneal(sample, plan), sample, add_up, plan)
    model._warn_of_faults(sample.rows)
    return model


def transform(model: IBFCC, blocks: Any, client: Any = None) -> Any:
    """The memberships, as a lazy Dask array with a block for each block of rows."""
    return _place(model, blocks, client, inputs.output_type(blocks))


def predict(model: IBFCC, blocks: Any, client: Any = None) -> Any:
    """The labels, as a lazy Dask array."""
    return _place(model, blocks, client, None)


def _parts_of(blocks: Any) -> list:
    if isinstance(blocks, arrays.Array) and blocks.ndim == 2:
        return blocks.rechunk({1: -1}).to_delayed().ravel().tolist()
    if not isinstance(blocks, list | tuple):
        raise TypeError(
            "blocks must be a two-dimensional Dask array, or a list of delayed or future matrices, "
            f"not this {type(blocks).__name__}."
        )
    if not blocks:
        raise ValueError("The list of blocks is empty.")
    return list(blocks)


def _draw(client: Any, parts: list, plan: Plan) -> Excerpt:
    """Each block offers its share of the sample, and half as much again.

    A block that may hold more of the sample than it offered is read again, for a larger offer.
    """
    most, quota = plan.size(), 0
    offers: dict[int, Any] = {}
    short: Sequence[int] = range(len(parts))
    while True:
        quota = min(max(4 * quota, 3 * most // (2 * len(short)) + 32), most)
        tasks = [dask.delayed(_offer)(parts[index], index, quota, plan.salt) for index in short]
        offers.update(zip(short, client.compute(tasks), strict=True))
        piles = list(offers.values())
        while len(piles) > _MOST_PILES:
            groups = [piles[at : at + _MOST_PILES] for at in range(0, len(piles), _MOST_PILES)]
            piles = client.map(_combine, groups, size=most, salt=plan.salt, pure=False)
        piles = client.gather(piles)
        size = plan.size(sum(pile.excerpt.n_rows for pile in piles if pile))
        drawn = _combine(piles, size, plan.salt, plan.job.threads)
        if drawn is None:
            raise ValueError("None of the blocks has any rows.")
        ceiling = excerpts.ceiling_of(drawn.excerpt, size)
        short = [index for index, reach in drawn.reaches.items() if reach < ceiling]
        if not short or quota == most:
            return drawn.excerpt


def _add_up(client: Any, parts: list, n_rows: int, model: AnnealedModel) -> Statistics:
    shared = _share(client, model)
    task = dask.delayed(_statistics)
    tasks = [task(part, index, shared, n_rows) for index, part in enumerate(parts)]
    first, *others = _reduce_on_workers(client, tasks, Statistics.plus)
    total = first.result()
    for other in others:
        total = total.plus(other.result())
    return total


def _place(model: IBFCC, blocks: Any, client: Any, dtype: type | None) -> Any:
    fitted, parts = model._fitted(), _parts_of(blocks)
    shared = _share(client or distributed.get_client(), fitted)
    lengths = blocks.chunks[0] if isinstance(blocks, arrays.Array) else [np.nan] * len(parts)
    width = (fitted.n_clusters,) if dtype else ()
    results = [
        arrays.from_delayed(
            dask.delayed(_assign)(part, index, shared, dtype), (length, *width), dtype or np.int64
        )
        for index, (part, length) in enumerate(zip(parts, lengths, strict=True))
    ]
    return arrays.concatenate(results)


def _share(client: Any, model: Model) -> Any:
    """The model as a future. The scheduler has it, so unlike scattered data it outlives workers."""
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(partial(copy, model), key=f"model-{uuid4().hex}")


def _reduce_on_workers(client: Any, tasks: list, join: Callable[[Any, Any], Any]) -> list:
    """Join results in pairs on the worker that has them, as they come. Returns what is left.

    So `join` must give the same bits in any order and grouping.
    """
    finished = distributed.as_completed(client.compute(tasks))
    piles: dict[tuple, Any] = {}
    for future in finished:
        if future.status in ("error", "cancelled"):
            future.result()
        worker = tuple(client.who_has([future]).get(future.key, ()))[:1]
        if worker in piles:
            finished.add(client.submit(join, piles.pop(worker), future, priority=1, pure=False))
        else:
            piles[worker] = future
    return list(piles.values())


# What follows runs on the workers.


@dataclass(frozen=True)
class _Pile:
    """What was drawn from some blocks, and up to which hash each of them was searched."""

    excerpt: Excerpt
    reaches: dict[int, float]


@contextmanager
def _reading(block: Any, index: int, n_columns: int | None = None) -> Iterator[Rows]:
    try:
        rows = inputs.as_rows(block)
        if n_columns not in (None, rows.n_columns):
            raise ValueError(f"it has {rows.n_columns} columns, and the model {n_columns}.")
        yield rows
    except ValueError as error:
        raise ValueError(f"Block {index}: {error}") from error


def _offer(block: Any, index: int, size: int, salt: float) -> _Pile | None:
    if not has_rows(block):
        return None
    with _reading(block, index) as rows:
        excerpt = excerpts.excerpt_of(rows, np.ones(len(rows)), size, salt, 1)
    return _Pile(excerpt, {index: excerpt.hashes.max() if len(excerpt.hashes) == size else 1.0})


def _combine(
    piles: Sequence[_Pile | None], size: int, salt: float, threads: int = 1
) -> _Pile | None:
    filled = [pile for pile in piles if pile]
    if not filled:
        return None
    n_columns = len(filled[0].excerpt.used)
    for pile in filled:
        if len(pile.excerpt.used) != n_columns:
            raise ValueError(
                f"Block {min(pile.reaches)} has {len(pile.excerpt.used)} columns, "
                f"but block {min(filled[0].reaches)} has {n_columns}."
            )
    excerpt = excerpts.combine([pile.excerpt for pile in filled], size, salt, threads)
    return _Pile(excerpt, dict(ChainMap(*(pile.reaches for pile in filled))))


def _statistics(block: Any, index: int, model: AnnealedModel, n_rows: int) -> Statistics:
    tally = streaming.Tally(model, 1)
    if has_rows(block):
        with _reading(block, index, len(model.used)) as rows:
            tally.add(rows, np.ones(len(rows)))
    return tally.statistics.rounded(n_rows)


def _assign(block: Any, index: int, model: Model, dtype: DTypeLike | None) -> NDArray:
    if not has_rows(block):
        return np.empty((0, model.n_clusters), dtype) if dtype else np.empty(0, np.int64)
    with _reading(block, index, len(model.used)) as rows:
        memberships, labels, _ = model.assign(rows, 1, dtype)
    return labels if memberships is None else memberships
