"""`ibfcc fit`: from a file to clusters."""

from __future__ import annotations

import argparse
import time
from typing import TYPE_CHECKING, Any

import ibfcc
from ibfcc.cli import flags
from ibfcc.cli.console import say, say_clusters, say_scores
from ibfcc.cli.inputs import add_input, read_input

if TYPE_CHECKING:
    from ibfcc.io import Dataset
    from ibfcc.report.findings import Findings

_RESULTS = ("memberships.csv", "features.csv", "report.html", "model.ibfcc")
_EXAMPLES = """examples:
  ibfcc fit abstracts.csv -k 20 -o out
  ibfcc fit papers.jsonl.gz -k 50 -o out --text-column title --text-column abstract
  ibfcc fit study.xlsx -k 6 -o out --sheet Data --columns age:glucose --label-column group
  ibfcc fit counts.mtx -k 10 -o out --feature-names terms.txt"""


def add_command(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "fit",
        help="cluster a file",
        usage="%(prog)s INPUT -k N -o DIR [options]",
        description=f"Cluster a file, and write {', '.join(_RESULTS)}.",
        epilog=_EXAMPLES,
    )
    parser.add_argument(
        "-k",
        "--clusters",
        type=flags.positive_integer,
        required=True,
        metavar="N",
        help="the number of clusters",
    )
    flags.add_output(parser, "DIR", "the folder for the results")
    flags.add_seed(parser)
    flags.add_threads(parser)
    parser.add_argument(
        "--method", choices=("annealed", "published"), default="annealed", help="default: annealed"
    )
    for flag, what in (("--t-u", "rows"), ("--t-v", "features")):
        parser.add_argument(
            flag,
            type=float,
            metavar="T",
            help=f"higher gives softer memberships of {what} (default: from the data)",
        )
    add_input(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    start = time.perf_counter()
    paths = [args.output / name for name in _RESULTS]
    flags.check_outputs(paths, [args.input], args.overwrite)

    from ibfcc.io.extras import require
    from ibfcc.report.findings import Findings

    for module in ("jinja2", "matplotlib"):  # fail now, not after the fit
        require(module)
    data = read_input(args)
    found = Findings(_fit(data, args), data)
    args.output.mkdir(parents=True, exist_ok=True)
    _write_results(paths, found)
    say_clusters(found)
    say_scores(found)
    say(f"Wrote {', '.join(_RESULTS)} to {args.output} in {time.perf_counter() - start:.1f} s")


def _fit(data: Dataset, args: argparse.Namespace) -> Any:
    from ibfcc.io.progress import progress_bar, wants_bars

    if args.clusters > data.X.shape[0]:
        raise ValueError(f"-k {args.clusters} asks for more clusters than the {len(data.ids)} rows")
    model = ibfcc.IBFCC(
        n_clusters=args.clusters,
        method=args.method,
        t_u="auto" if args.t_u is None else args.t_u,
        t_v="auto" if args.t_v is None else args.t_v,
        n_threads=args.threads,
        random_state=args.seed,
    )
    if not wants_bars():
        return model.fit(data.X)
    with progress_bar("Clustering", "sweeps") as bar:

        def show(progress: Any) -> None:
            bar.total = max(progress.total, progress.iteration)
            bar.update(progress.iteration - bar.n)

        return model.set_params(callback=show).fit(data.X)


def _write_results(paths: list[Any], found: Findings) -> None:
    from ibfcc import io
    from ibfcc.io.atomic import replacing
    from ibfcc.report.page import write_findings

    model, data = found.model, found.data
    with replacing(*paths) as (memberships, features, report, model_file):
        io.write_memberships(memberships, data.ids, model.memberships_, found.typicality)
        io.write_features(features, model, data.feature_names)
        write_findings(report, found)
        io.save(model, model_file, data.recipe)
