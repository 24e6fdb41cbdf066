"""Flags that several commands share."""

import argparse
import math
import os
from collections.abc import Iterable
from pathlib import Path


def positive_integer(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return float(text)


def seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="default: 0")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive_integer, metavar="N", help="default: all")


def add_output(parser: argparse.ArgumentParser, metavar: str, help: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=help)
    parser.add_argument(
        "--overwrite", "--force", action="store_true", help="replace earlier results"
    )


def check_outputs(outputs: Iterable[Path], inputs: Iterable[str], overwrite: bool) -> None:
    """Refuse, before any work is done, results that could not or should not be written."""
    sources = [source for source in inputs if os.path.exists(source)]
    for path in outputs:
        if path.exists():
            if not path.is_file():
                raise ValueError(f"cannot write {path}: it is not an ordinary file")
            if any(path.samefile(source) for source in sources):
                raise ValueError(f"{path} is an input; choose another --output")
            if not overwrite:
                raise ValueError(f"{path} exists; --overwrite replaces earlier results")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"cannot write {path}: {folder} is not a folder that you can write to")
