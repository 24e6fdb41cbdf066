"""`ibfcc compare`: the paper's comparison of algorithms, on a labelled file."""

import argparse
from typing import Any

import ibfcc
from ibfcc.cli import flags
from ibfcc.cli.console import say
from ibfcc.cli.inputs import add_input, read_input
lazy from ibfcc.analysis.comparison import Comparison, paper_methods
lazy from ibfcc.io.progress import shown


def add_command(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "compare",
        help="score ibFCC and its rivals against known classes",
        usage="%(prog)s INPUT --label-column NAME [options]",
        description="Score both ibFCC methods, FCM, FCCM, RFCC and FCCI on the rows with a class.",
        epilog="example:\n  ibfcc compare tissue.xlsx --label-column class --runs 5",
    )
    number = {"type": flags.positive_integer, "metavar": "N"}
    parser.add_argument("-k", "--clusters", help="default: the number of classes", **number)
    parser.add_argument("--runs", default=10, help="fits of each method (default: 10)", **number)
    flags.add_seed(parser)
    flags.add_threads(parser)
    add_input(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    data = read_input(args)
    rows, classes = data.labelled_rows()
    if len(set(classes)) < 2:
        raise ValueError("compare needs two or more known classes: give --label-column or --labels")
    X, n_clusters = data.X[rows], args.clusters or len(set(classes))
    settings = {"n_seeds": args.runs, "random_state": args.seed, "n_threads": args.threads}
    runs: dict[str, Any] = {}
    for name, method in shown(paper_methods().items(), "Comparing", "methods"):
        runs |= ibfcc.compare(X, classes, n_clusters, methods={name: method}, **settings).runs
    say("", str(Comparison(n_clusters, runs)))
