"""One function for every kind of file."""

from pathlib import Path
from typing import Any

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.documents import read_folder, vectorise
from ibfcc.io.grids import read_delimited, read_spreadsheet
from ibfcc.io.json_lines import read_json_lines
from ibfcc.io.layout import find_table
from ibfcc.io.matrices import read_matrix
from ibfcc.io.matrix_formats import MATRIX_FORMATS
from ibfcc.io.numbers import are_rows_of_numbers
from ibfcc.io.options import FilePath, ReadOptions
from ibfcc.io.sharded import holds_shards
from ibfcc.io.source import open_binary, open_text, read_lines, suffix_of
from ibfcc.io.tables import read_table
from ibfcc.io.wording import counted, shorten

SUFFIXES = {
    "csv": (".csv", ".data"),
    "tsv": (".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "lines": (".txt", ".text"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "npz": (".npz",),
    "mtx": (".mtx", ".mm"),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "matlab": (".mat",),
    "cluto": (),
}


def read(path: FilePath, *, recipe: Recipe | None = None, **options: Any) -> Dataset:
    """Read text, a table or a matrix as a non-negative matrix with its ids and names.

    `options` are the fields of `ReadOptions`. With the `recipe` of an earlier data set or of a
    saved model, the result has that one's features. A file that is damaged or ambiguous raises a
    ValueError that names the cause and the option that settles it, spelled as a flag.
    """
    path, settings = Path(path), ReadOptions(**options)
    try:
        data = _read(path, settings, recipe)
        if not min(data.X.shape):
            raise ValueError("there is nothing in it to cluster")
        _finish(data, settings)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    data.name = path.resolve().name
    return data


def _read(path: Path, options: ReadOptions, recipe: Recipe | None) -> Dataset:
    format = "folder" if path.is_dir() else options.format or _find_format(path, options)
    if options.known_column and format in (*MATRIX_FORMATS, "folder", "lines"):
        raise ValueError("--known-column is for tables; --known-labels takes a file")
    if format in MATRIX_FORMATS:
        return read_matrix(path, format, options, recipe)
    if options.transpose or options.row_names or options.feature_names:
        raise ValueError("--transpose, --row-names and --feature-names are for matrix files")
    if format in ("folder", "lines") and (options.id_column or options.label_column):
        raise ValueError("plain text has no columns to name; classes come from --labels")
    if holds_shards(path):
        raise ValueError("shards are not read whole: use ibfcc fit or predict, or ShardedData")
    if format == "folder":
        return read_folder(path, options, recipe)
    if format == "lines":
        return vectorise(read_lines(path, options), options, recipe)
    if format == "jsonl":
        table = read_json_lines(path, options)
    elif format == "excel":
        table = find_table(read_spreadsheet(path, options), options)
    elif format in ("csv", "tsv"):
        table = find_table(read_delimited(path, options), options)
    else:
        raise ValueError(f"--format is one of {', '.join(SUFFIXES)}")
    return read_table(table, options, recipe)


def _find_format(path: Path, options: ReadOptions) -> str:
    path.stat()  # a wrong name should be reported as such, whatever its suffix
    format = next((name for name, known in SUFFIXES.items() if suffix_of(path) in known), None)
    if format is None:
        raise ValueError(f"its name doesn't tell its format; give --format {'|'.join(SUFFIXES)}")
    if format == "matlab":
        with open_binary(path, options) as stream:
            return "matlab" if b"\0" in stream.read(256) else "cluto"
    if format == "lines":
        # Spreadsheets save tab-separated tables as .txt.
        named = options.text_column or options.id_column or options.label_column or options.columns
        if named or options.delimiter or options.kind in ("counts", "measurements"):
            return "tsv"
        with open_text(path, options) as text:
            head = [line for line in text.readlines(1 << 16) if line.strip()]
        if options.kind is None and are_rows_of_numbers(head):
            raise ValueError(
                "every line holds only numbers: give --format csv for a table, "
                "or --format lines for one document a line"
            )
        tabs = {line.count("\t") for line in head}
        if len(tabs) == 1 and tabs != {0}:
            raise ValueError(
                "every line has tabs: give --format tsv for a table, "
                "or --format lines for one document a line"
            )
    return format


def _finish(data: Dataset, options: ReadOptions) -> None:
    """Fill in ids and classes, and say what was read."""
    n_rows, n_features = data.X.shape
    data.ids = data.ids or [str(number) for number in range(1, n_rows + 1)]
    if options.labels:
        data.labels = read_lines(options.labels, options)
        if len(data.labels) < n_rows or any(data.labels[n_rows:]):
            raise ValueError(f"--labels has {len(data.labels):,} lines for {n_rows:,} rows")
        del data.labels[n_rows:]
    if data.labels:
        several = sum("; " in label for label in data.labels)
        if 0 < several < n_rows:
            data.labels = ["" if "; " in label else label for label in data.labels]
        if unknown := data.labels.count(""):
            data.notes.append(f"Not scored: {counted(unknown, 'row')} with no class or several")
    empty = data.empty_rows()
    if empty.any():
        data.notes.append(
            f"Empty: {counted(int(empty.sum()), 'row')} with nothing to cluster on, kept with "
            f"equal memberships (the first is {shorten(data.ids[empty.argmax()])})"
        )
    noun = "term" if data.kind == "text" else "feature"
    data.notes.insert(
        0, f"Read as {data.kind}: {counted(n_rows, 'row')}, {counted(n_features, noun)}"
    )
