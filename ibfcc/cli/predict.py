"""`ibfcc predict`: place new rows in the clusters of a saved model."""

import argparse
from typing import Any

from ibfcc.cli import flags
from ibfcc.cli.console import say
from ibfcc.cli.importing import importing
from ibfcc.cli.inputs import add_input, input_files, read_input, read_shards


def add_command(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "predict",
        help="place new rows in the clusters of a saved model",
        usage="%(prog)s MODEL INPUT -o FILE [options]",
        description="Write the memberships of new rows. Columns and terms are matched by name.",
        epilog="example:\n  ibfcc predict out/model.ibfcc new.csv -o new-memberships.csv",
    )
    parser.add_argument("model", metavar="MODEL", help="a model.ibfcc that fit wrote")
    flags.add_output(parser, "FILE", "the CSV file to write")
    flags.add_threads(parser)
    add_input(parser, chooses_features=False)
    return parser


def run(args: argparse.Namespace) -> None:
    flags.check_outputs([args.output], [args.model, *input_files(args)], args.overwrite)

    with importing():
        from ibfcc import io
        from ibfcc.io.progress import shown
        from ibfcc.io.sharded import holds_shards

    model, recipe = io.load_with_recipe(args.model)
    if holds_shards(args.input):
        parts = shown(read_shards(args, recipe), "Writing", "shards")
    else:
        parts = [read_input(args, recipe)]
    model.set_params(n_threads=args.threads)
    vars(model).pop("feature_names_in_", None)  # reading has matched the columns by name already
    args.output.parent.mkdir(parents=True, exist_ok=True)
    say(str(io.write_predictions(args.output, model, parts)), f"Wrote {args.output}")
