"""The `ibfcc` command.

Each module of a command has `add_command`, which declares its flags, and `run`. NumPy and the
rest are imported only by `run`, so that `--help` answers at once.
"""

from ibfcc.cli.program import main

__all__ = ["main"]
