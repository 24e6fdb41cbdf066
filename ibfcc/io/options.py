"""What a user can say about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from ibfcc.io.dataset import KINDS

FilePath = str | PathLike[str]


@dataclass
class ReadOptions:
    """The keywords of `read`. Each is a flag of the command too: see docs/formats.md.

    None leaves the choice to the reader, which reports it in `Dataset.notes`.
    """

    format: str | None = None
    kind: str | None = None
    encoding: str = "utf-8"
    max_size: float = 2000  # megabytes
    progress: bool = False

    sheet: str | None = None
    delimiter: str | None = None
    no_quotes: bool = False
    header_row: int | None = None
    footer_rows: int | None = None
    skip_rows: Sequence[int] = ()
    decimal: str | None = None
    missing: Sequence[str] = ()

    id_column: str | None = None
    label_column: str | None = None
    known_column: str | None = None
    text_column: Sequence[str] = ()
    columns: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    stop_words: FilePath | None = "english"
    min_df: float | None = None
    max_df: float = 1.0
    max_features: int | None = None
    ngrams: int = 1

    variable: str | None = None
    transpose: bool = False
    first_index: int | None = None
    row_names: FilePath | None = None
    feature_names: FilePath | None = None
    labels: FilePath | None = None

    def __post_init__(self) -> None:
        for name in ("missing", "text_column", "columns", "include", "exclude"):
            if isinstance(value := getattr(self, name), str):
                setattr(self, name, [value])
        if self.kind not in (None, *KINDS):
            raise ValueError(f"--kind is text, counts or measurements, not {self.kind!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is a point or a comma, not {self.decimal!r}")
        if self.delimiter in ("tab", r"\t"):
            self.delimiter = "\t"
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"--delimiter is one character or 'tab', not {self.delimiter!r}")
        try:
            "a".encode(self.encoding)
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding: {error}") from None
        least = {"header_row": 0, "footer_rows": 0, "ngrams": 1, "max_features": 1}
        for name, limit in least.items():
            if (value := getattr(self, name)) is not None and value < limit:
                raise ValueError(f"--{name.replace('_', '-')} must be {limit} or more")
