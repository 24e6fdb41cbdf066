"""Opening files, within the size limit."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ibfcc.io.options import FilePath, ReadOptions
from ibfcc.io.wording import shorten


class Refusal(ValueError):
    """An error whose message is already fit for the user."""


@contextmanager
def reading_as(description: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into one ValueError."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        reason = shorten(error, 160) or type(error).__name__
        raise Refusal(f"this is not {description}, or it is damaged ({reason})") from error


def check_size(n_bytes: float, options: ReadOptions, what: str = "the content") -> None:
    if n_bytes > options.max_size * 1e6:
        raise Refusal(
            f"{what} passes the size limit of {options.max_size:g} MB; --max-size raises it"
        )


def check_dimensions(rows: int, columns: int, entries: int, options: ReadOptions) -> None:
    """Refuse a declared shape before anything of that size is allocated."""
    what = f"a matrix of {rows:,} x {columns:,} with {entries:,} entries"
    if min(rows, columns, entries) < 0:
        raise Refusal(f"the file declares {what}")
    check_size(100 * (rows + columns) + 8 * entries, options, what)


def open_archive(stream: BinaryIO, options: ReadOptions) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(stream)
    check_size(sum(member.file_size for member in archive.infolist()), options)
    return archive


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: ".csv" for "a.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_binary(path: Path, options: ReadOptions) -> BinaryIO:
    """The content of a file or a pipe, unpacked if its name ends in .gz, as a seekable stream."""
    check_size(path.stat().st_size, options)
    packed = path.suffix.lower() == ".gz"
    if path.is_file() and not packed:
        return path.open("rb")
    content = io.BytesIO()
    with gzip.open(path) if packed else path.open("rb") as stream, reading_as("a gzip file"):
        while block := stream.read(1 << 22):
            content.write(block)
            check_size(content.tell(), options)
    content.seek(0)
    return content


@contextmanager
def open_text(
    path: Path, options: ReadOptions, newline: str | None = None
) -> Iterator[io.TextIOBase]:
    encoding = options.encoding
    with open_binary(path, options) as stream:
        if codecs.lookup(encoding).name == "utf-8":
            wide = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            encoding = "utf-16" if wide else "utf-8-sig"
            stream.seek(0)
        try:
            with io.TextIOWrapper(stream, encoding, newline=newline) as text:
                yield text
        except UnicodeError:
            raise ValueError(
                f"{path.name} is not {options.encoding} text; give its encoding, "
                "such as --encoding cp1252"
            ) from None


def read_lines(path: FilePath, options: ReadOptions) -> list[str]:
    """Every line of a file, blank ones too, without the space around it."""
    with open_text(Path(path), options) as text:
        return [line.strip() for line in text]
