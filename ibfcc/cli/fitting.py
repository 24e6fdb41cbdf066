"""The steps of `ibfcc fit`, for a file that is read whole and for a folder of shards."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ibfcc
from ibfcc import io
from ibfcc.cli.console import complain, say
from ibfcc.cli.guidance import check_numbers, clusters_needed, guidance_files, read_guidance
from ibfcc.cli.inputs import read_input, read_shards
from ibfcc.io.atomic import remove_drafts, replacing
from ibfcc.io.progress import following, shown
from ibfcc.io.sampling import RowSample
from ibfcc.report.findings import Findings
from ibfcc.report.page import write_findings
from ibfcc.solvers.guidance import Contradiction

_SAMPLE_ROWS = 20_000  # of shards: for -k auto, --stability and the report
_CHECKPOINT = "fit.checkpoint"


def fit_file(args: argparse.Namespace, paths: list[Path]) -> Findings:
    data = read_input(args)
    guidance = read_guidance(args, data)
    with _keeping_warnings(data.cautions):
        selection = _select(args, data)
        model = _model(args, max(selection.best, clusters_needed(guidance)) if selection else None)
        if model.n_clusters > len(data.ids):
            raise ValueError(f"-k asks for {model.n_clusters} clusters of {len(data.ids)} rows")
        check_numbers(guidance, data, model.n_clusters)
        if selection and not guidance and selection.model.get_params() == model.get_params():
            model = selection.model
        else:
            _fit(model, data, guidance)
        found = Findings(model, data, selection, _stability(args, model, data))
    extra = {"typicality": found.typicality, "stability": found.stability and found.stability.rows}
    args.output.mkdir(parents=True, exist_ok=True)
    with replacing(*paths) as (memberships, *others):
        columns = {name: values for name, values in extra.items() if values is not None}
        io.write_memberships(memberships, data.ids, model.memberships_, found.names, **columns)
        _describe(others, model, found)
    return found


def fit_shards(args: argparse.Namespace, paths: list[Path]) -> Findings:
    if args.method != "annealed" or args.seed_terms or guidance_files(args):
        raise ValueError("a folder of shards takes neither guidance nor --method published")
    source, cautions, selection = read_shards(args), list[str](), None
    checkpoint = args.output / _CHECKPOINT
    with _keeping_warnings(cautions):
        if not isinstance(args.clusters, int):
            sample = RowSample(_SAMPLE_ROWS, args.seed)
            for part in shown(source, "Sampling", "shards"):
                sample.add(part)
            selection = _select(args, sample.data)
        model = _model(args, selection and selection.best)
        _fit_resumably(model, source, checkpoint, args.checkpoint_seconds)
    with replacing(*paths) as (memberships, *others):
        sample = RowSample(_SAMPLE_ROWS, args.seed)
        parts = map(sample.add, shown(source, "Writing", "shards"))
        totals = io.write_predictions(memberships, model, parts)
        data = sample.data
        data.notes, data.cautions = [*source.notes, str(totals)], cautions
        say(str(totals))
        found = Findings(model, data, selection, _stability(args, model, data), totals.sizes)
        _describe(others, model, found)
    checkpoint.unlink()
    return found


def _model(args: argparse.Namespace, chosen: int | None) -> Any:
    return ibfcc.IBFCC(
        n_clusters=chosen or args.clusters,
        method=args.method,
        t_u=args.t_u or "auto",
        t_v=args.t_v or "auto",
        n_threads=args.threads,
        random_state=args.seed,
    )


def _select(args: argparse.Namespace, data: io.Dataset) -> Any:
    if isinstance(args.clusters, int):
        return None
    candidates = None if args.clusters == "auto" else args.clusters
    with following("Choosing the number of clusters", "pairs of fits") as show:
        return ibfcc.select_n_clusters(
            data.X, candidates, random_state=args.seed, n_threads=args.threads, callback=show
        )


def _fit(model: Any, data: io.Dataset, guidance: dict[str, Any]) -> None:
    with following("Clustering", "sweeps") as show:
        model.set_params(callback=lambda progress: show(progress.iteration, progress.total))
        try:
            model.fit(data.X, **guidance)
        except Contradiction as error:
            message = error.naming([f"'{data.ids[row]}'" for row in error.rows])
            raise ValueError(message) from None


def _fit_resumably(model: Any, source: io.ShardedData, checkpoint: Path, seconds: float) -> None:
    if resumes := checkpoint.exists():
        say(f"Resuming from {checkpoint}")
        remove_drafts(checkpoint.parent)
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with following("Clustering", "shards") as show:

        def progress(stage: str, done: int, total: int) -> None:
            show(done + total * (stage != "drawing"), 2 * total)

        try:
            model.fit_chunks(
                source.shards, checkpoint=checkpoint, checkpoint_seconds=seconds, progress=progress
            )
        except ValueError:
            if not resumes:  # once the mistake is mended, this checkpoint would be refused
                checkpoint.unlink(missing_ok=True)
            raise


def _stability(args: argparse.Namespace, model: Any, data: io.Dataset) -> Any:
    return ibfcc.stability(model, data.X, random_state=args.seed) if args.stability else None


def _describe(paths: list[Path], model: Any, found: Findings) -> None:
    features, report, model_file = paths
    io.write_features(features, model, found.data.feature_names)
    write_findings(report, found)
    io.save(model, model_file, found.data.recipe)


@contextmanager
def _keeping_warnings(cautions: list[str]) -> Iterator[None]:
    """Warnings are printed, and kept for the report."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        complain("warning", message)
        cautions.append(message)
