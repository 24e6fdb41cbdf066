"""The flags that say how to read a file."""

import argparse
from dataclasses import fields
from typing import Any

from ibfcc.cli.console import complain, say
lazy from ibfcc import io


def frequency(text: str) -> float:
    """A number of documents if it is whole, and a share of them if it has a point."""
    return int(text) if text.isdecimal() else float(text)


def row_list(text: str) -> list[int]:
    """Row numbers from "2,10-12"."""
    ends = [[int(end) for end in part.split("-", 1)] for part in text.split(",")]
    return [row for span in ends for row in range(span[0], span[-1] + 1)]


def _flag(metavar: str, help: str, **settings: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **settings}


_FILES = {
    "--format": _flag("NAME", "csv, tsv, jsonl, lines, excel, npz, mtx, svmlight, matlab or cluto"),
    "--encoding": _flag("NAME", "of the text, such as cp1252 (default: utf-8)"),
    "--max-size": _flag("MB", "refuse more content than this (default: 2000)", type=float),
    "--labels": _flag("FILE", "known classes, one a line"),
}
_COLUMNS = {
    "--text-column": _flag("NAME", "the documents; repeat it to join columns", action="append"),
    "--id-column": _flag("NAME", "the ids to put in the results"),
    "--label-column": _flag("NAME", "known classes: scored against, never clustered on"),
}
_FEATURES = {
    "--kind": _flag("KIND", "text, counts or measurements (default: by the content)"),
    "--columns": _flag("NAMES", "cluster on just these: a,b,c or first:last", action="append"),
    "--include": _flag("NAMES", "cluster on these too, such as categories", action="append"),
    "--exclude": _flag("NAMES", "leave these columns out", action="append"),
    "--stop-words": _flag("WORDS", "english (default), none, or a file of words"),
    "--min-df": _flag(
        "N", "drop terms in fewer documents, or a share (default: 2)", type=frequency
    ),
    "--max-df": _flag("N", "drop terms in more documents, or a share such as 0.5", type=frequency),
    "--max-features": _flag("N", "keep only the most frequent terms", type=int),
    "--ngrams": _flag("N", "count phrases of up to N words too", type=int),
}
_TABLES = {
    "--sheet": _flag("NAME", "the sheet of a workbook"),
    "--delimiter": _flag("CHAR", "between cells, or 'tab'"),
    "--decimal": _flag("CHAR", "the decimal mark: . or ,"),
    "--no-quotes": {"action": "store_true", "help": "read quotes as ordinary characters"},
    "--header-row": _flag("N", "the row of column names, from 1; 0 if there is none", type=int),
    "--footer-rows": _flag("N", "leave out the last N rows", type=int),
    "--skip-rows": _flag("ROWS", "leave out rows, such as 2,10-12", type=row_list, action="extend"),
    "--missing": _flag("TEXT", "another way in which a gap is written", action="append"),
}
_MATRICES = {
    "--row-names": _flag("FILE", "ids, one a line"),
    "--feature-names": _flag("FILE", "names of the columns, one a line"),
    "--transpose": {"action": "store_true", "help": "cluster the columns of the file"},
    "--variable": _flag("NAME", "the matrix in a MATLAB file"),
    "--first-index": _flag("0|1", "SVMlight's first column", type=int, choices=(0, 1)),
}


def add_input(parser: argparse.ArgumentParser, *, chooses_features: bool = True) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="a table, text or matrix file, or a folder of texts or of .npz shards",
    )
    groups = {
        "columns (default: by their names and cells)": _COLUMNS,
        "features": _FEATURES if chooses_features else {},
        "files": _FILES,
        "layout of a table": _TABLES,
        "matrices": _MATRICES,
    }
    for title, flags in groups.items():
        group = parser.add_argument_group(title)
        for flag, settings in flags.items():
            group.add_argument(flag, default=argparse.SUPPRESS, **settings)


def read_input(args: argparse.Namespace, recipe: io.Recipe | None = None) -> io.Dataset:
    """Read the input, and say how it was read."""
    data = io.read(args.input, recipe=recipe, progress=True, **_options(args))
    say(*data.notes)
    for caution in data.cautions:
        complain("warning", caution)
    return data


def read_shards(args: argparse.Namespace, recipe: io.Recipe | None = None) -> io.ShardedData:
    source = io.ShardedData(args.input, recipe=recipe, **_options(args))
    say(*source.notes)
    return source


def input_files(args: argparse.Namespace) -> list[str]:
    """The files that results must not replace."""
    names = ("input", "labels", "row_names", "feature_names", "stop_words")
    return [getattr(args, name) for name in names if name in args]


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {f.name: getattr(args, f.name) for f in fields(io.ReadOptions) if f.name in args}
