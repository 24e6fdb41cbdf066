"""Filling the template."""

from importlib import resources
from typing import Any

import numpy as np

from ibfcc.io.atomic import replacing
from ibfcc.io.dataset import Dataset
from ibfcc.io.extras import require
from ibfcc.io.options import FilePath
from ibfcc.io.wording import shorten
from ibfcc.report.findings import Findings
from ibfcc.report.pictures import pictures


def write_report(
    path: FilePath,
    model: Any,
    data: Dataset,
    *,
    selection: Any = None,
    stability: Any = None,
    sizes: np.ndarray | None = None,
) -> None:
    """Describe `model`, which was fitted on `data.X`. The page quotes the start of some texts.

    `selection` and `stability` are the results of `ibfcc.select_n_clusters` and `ibfcc.stability`.
    For a model from `fit_chunks`, `data` is a sample, and `sizes` counts all rows of each cluster.
    """
    write_findings(path, Findings(model, data, selection, stability, sizes))


def write_findings(path: FilePath, found: Findings) -> None:
    jinja2 = require("jinja2")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"short": shorten, "percent": "{:.0%}".format, "count": "{:,}".format}
    template = resources.files("ibfcc.report").joinpath("report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        found=found, data=found.data, pictures=pictures(found.model, found.data, found.selection)
    )
    with replacing(path) as (draft,):
        draft.write_text(page, encoding="utf-8")
