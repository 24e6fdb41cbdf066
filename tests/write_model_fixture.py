"""Write the saved models in tests/fixtures, with the memberships that they must keep giving.

Run this only to add a format version: the files of a released version never change.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sample_corpus import save_csv

import ibfcc
from ibfcc.io.model_file import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "fixtures"
OPTIONS = {"text": {"ngrams": 2}, "table": {"include": "arm"}, "counts": {"kind": "counts"}}
MODELS = {
    "annealed": ("text", ibfcc.IBFCC, {}),
    "guided": ("counts", ibfcc.IBFCC, {"known_labels": ["first", "second"] + [""] * 28}),
    "published": ("table", partial(ibfcc.IBFCC, method="published"), {}),
    **{name: ("counts", getattr(ibfcc, name), {}) for name in ("FCM", "FCCM", "FCCI", "RFCC")},
}


def sample_files(folder):
    """A file of each kind, by name. They use no random numbers, so they never change."""
    table = [[n % 7 + 10 * (n % 3), 0.5 * (n % 3) - n % 2 / 8, "abc"[n % 3]] for n in range(30)]
    words = ["heart artery", "lung airway", "skin rash"]
    texts = [[f"{words[n % 3]} {words[n % 3]} {words[n % 5 % 3]}"] for n in range(30)]
    counts = [[(n + c) % 2 + 4 * (c % 3 == n % 3) for c in range(9)] for n in range(30)]
    return {
        "counts": save_csv(folder / "counts.csv", counts, list("mnopqrstu")),
        "text": save_csv(folder / "text.csv", texts, ["text"]),
        "table": save_csv(folder / "table.csv", table, ["dose", "change", "arm"]),
    }


def write_models(sources, target):
    """One model of each estimator and method, and the memberships of its rows."""
    files = sample_files(sources)
    for name, (kind, make, guidance) in MODELS.items():
        data = ibfcc.io.read(files[kind], **OPTIONS[kind])
        model = make(n_clusters=3, random_state=0).fit(data.X, **guidance)
        ibfcc.io.save(model, target / f"{name}.ibfcc", data.recipe)
        np.savetxt(target / f"{name}.txt", model.transform(data.X), "%.6f")


if __name__ == "__main__":
    (newest := FIXTURES / f"version-{FORMAT_VERSION}").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        write_models(Path(folder), newest)
