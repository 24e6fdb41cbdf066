"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from ibfcc.io.extras import require


def wants_bars() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def progress_bar(title: str, unit: str, items: Iterable[Any] | None = None) -> Any:
    """A tqdm bar that clears itself when it is done."""
    return require("tqdm").tqdm(items, desc=title, unit=f" {unit}", leave=False)
