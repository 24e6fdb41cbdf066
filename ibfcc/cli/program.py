"""Parsing the command line, and turning a user's mistake into one line."""

import argparse
import os
import signal
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import ibfcc
from ibfcc.cli import compare, demo, fit, predict
from ibfcc.cli.console import complain

_EXAMPLES = """examples:
  ibfcc demo
  ibfcc fit abstracts.csv -k 20 -o out
  ibfcc predict out/model.ibfcc new.csv -o new-memberships.csv
  ibfcc compare tissue.xlsx --label-column class

"ibfcc COMMAND --help" lists the flags of a command."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="ibfcc",
        description="Fuzzy co-clustering of text, tables and matrices.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (fit, predict, compare, demo):
        module.add_command(commands).set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    if args.version:
        print("ibfcc", ibfcc.__version__)
        return 0
    if "run" not in args:
        parser.error(f"give a command: {', '.join(commands.choices)}")
    return _run(args)


def _run(args: argparse.Namespace) -> int:
    # A request to terminate cleans up, as Ctrl-C does.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain("warning", message)
            args.run(args)
    except KeyboardInterrupt:
        complain("error", "interrupted")
        return 130
    except OSError as error:
        named = error.filename is not None and error.strerror
        complain("error", f"{os.fsdecode(error.filename)}: {error.strerror}" if named else error)
    except MemoryError as error:
        complain("error", f"not enough memory. {error}")
    except (ValueError, ImportError) as error:
        complain("error", error)
    else:
        return 0
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    return 1
