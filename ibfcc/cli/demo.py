"""`ibfcc demo`: real text that needs no download."""

import argparse
import inspect
import re
import time
from importlib import import_module
from typing import Any

import ibfcc
from ibfcc.cli import flags
from ibfcc.cli.console import say, say_clusters, say_scores
lazy from ibfcc.io import ReadOptions
lazy from ibfcc.io.documents import vectorise
lazy from ibfcc.report.findings import Findings

_SUBPACKAGES = ("linalg", "ndimage", "optimize", "signal", "special", "stats")
_LEAST_WORDS = 30


def add_command(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "demo",
        help="cluster SciPy's docstrings, to see what ibfcc does",
        description="Cluster the docstrings of six SciPy subpackages. Nothing is written.",
    )
    flags.add_seed(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    docstrings = _docstrings()
    data = vectorise(list(docstrings.values()), ReadOptions(), None)
    data.ids, data.labels = list(docstrings), [name.split(".")[1] for name in docstrings]
    say(
        f"Clustering {len(docstrings):,} docstrings with {data.X.shape[1]:,} terms, from the "
        f"functions of scipy.{', '.join(_SUBPACKAGES)}.",
        "The subpackages are the classes: they score the result, and the fit never sees them.",
    )
    model = ibfcc.IBFCC(n_clusters=len(_SUBPACKAGES), random_state=args.seed)
    start = time.perf_counter()
    model.fit(data.X)
    seconds = time.perf_counter() - start

    found = Findings(model, data)
    say_clusters(found)
    say("", "Docstrings that straddle two clusters, and the terms that pull each way:")
    for row, *pulls in found.straddlers(3):
        say(f"  {row.id}")
        for pull in pulls:
            say(f"    {pull.membership:.0%} in cluster {pull.cluster}: {', '.join(pull.features)}")
    say_scores(found)
    say(f"The fit took {seconds:.2f} s. Next, try: ibfcc fit YOUR_FILE -k 10 -o out")


def _docstrings() -> dict[str, str]:
    """The documentation of each function, up to its notes and examples."""
    names: dict[str, str] = {}
    for subpackage in _SUBPACKAGES:
        module = import_module(f"scipy.{subpackage}")
        for name in sorted(module.__all__):
            value = vars(module).get(name)
            if inspect.isroutine(value) or type(value).__name__ == "ufunc":
                text = re.split(
                    r"\n *(?:Notes|References|Examples)\n", inspect.getdoc(value) or ""
                )[0]
                if len(text.split()) >= _LEAST_WORDS:
                    names.setdefault(text, f"scipy.{subpackage}.{name}")  # aliases count once
    if not names:
        raise ValueError("SciPy has no docstrings here: run Python without -OO")
    return {name: text for text, name in names.items()}
