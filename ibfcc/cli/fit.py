"""`ibfcc fit`: from a file to clusters."""

import argparse
import re
import time
from typing import Any

from ibfcc.cli import flags
from ibfcc.cli.console import say, say_clusters, say_scores
from ibfcc.cli.guidance import add_guidance, guidance_files
from ibfcc.cli.importing import importing
from ibfcc.cli.inputs import add_input, input_files

_RESULTS = ("memberships.csv", "features.csv", "report.html", "model.ibfcc")
_EXAMPLES = """examples:
  ibfcc fit abstracts.csv -k 20 -o out
  ibfcc fit abstracts.csv -k auto -o out --stability
  ibfcc fit abstracts.csv -k 20 -o out --seed-terms heart=cardiac,coronary --must-link pairs.csv
  ibfcc fit papers.jsonl.gz -k 50 -o out --text-column title --text-column abstract
  ibfcc fit study.xlsx -k 6 -o out --sheet Data --columns age:glucose --label-column group
  ibfcc fit folder_of_shards -k 50 -o out --feature-names terms.txt"""


def cluster_count(text: str) -> int | str | range:
    if text == "auto":
        return text
    if not (found := re.fullmatch(r"([1-9]\d{0,8})(?:-(\d{1,5}))?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0, a range or auto")
    if found[2] is None:
        return int(text)
    if not 2 <= int(found[1]) < int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a rising range from 2 or more")
    return range(int(found[1]), int(found[2]) + 1)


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
        type=cluster_count,
        required=True,
        metavar="N",
        help="the number of clusters; auto chooses from 2 to 30, and 10-50 from that range",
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
            type=flags.positive_number,
            metavar="T",
            help=f"higher gives softer memberships of {what} (default: from the data)",
        )
    parser.add_argument(
        "--stability", action="store_true", help="refit 10 times, to show which clusters to trust"
    )
    parser.add_argument(
        "--checkpoint-seconds",
        type=flags.positive_number,
        default=60,
        metavar="S",
        help="how often a fit of shards saves its work (default: 60)",
    )
    add_guidance(parser)
    add_input(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    start = time.perf_counter()
    paths = [args.output / name for name in _RESULTS]
    flags.check_outputs(paths, [*input_files(args), *guidance_files(args).values()], args.overwrite)

    with importing():
        from ibfcc.cli.fitting import fit_file, fit_shards
        from ibfcc.io.extras import require
        from ibfcc.io.sharded import holds_shards

        for module in ("jinja2", "matplotlib.figure"):  # fail now, not after the fit
            require(module)
    found = (fit_shards if holds_shards(args.input) else fit_file)(args, paths)
    say_clusters(found)
    say_scores(found)
    say(f"Wrote {', '.join(_RESULTS)} to {args.output} in {time.perf_counter() - start:.1f} s")
