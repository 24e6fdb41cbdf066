"""The command, from a file to its results."""

import os
import re
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
from sample_corpus import SIZES, documents, load_csv, numbers, run, save_csv
from scipy import sparse
from sklearn.datasets import load_iris
from support import run_python

import ibfcc

RESULTS = ["features.csv", "memberships.csv", "model.ibfcc", "report.html"]
FIT = "fit texts.csv -k 3 -o out"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_csv("texts.csv", documents())
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_fit_writes_what_the_library_gives(folder, capsys):
    assert run(f"{FIT} --seed 4") == 0
    said = capsys.readouterr()
    assert said.err == ""  # no progress bars in a pipe
    for fact in ("Read as text: 87 rows", "Ids: column id", "column class", "F-measure 1.000"):
        assert fact in said.out
    assert sorted(os.listdir("out")) == RESULTS
    rows = load_csv("out/memberships.csv")
    assert list(rows[0]) == ["id", "cluster", "cluster_0", "cluster_1", "cluster_2", "typicality"]
    model = ibfcc.IBFCC(3, random_state=4).fit(ibfcc.io.read("texts.csv").X)
    np.testing.assert_allclose(numbers(rows), model.memberships_, atol=1e-6)


def test_one_numbering_everywhere(folder, capsys):
    assert run(FIT) == 0
    said, page = capsys.readouterr().out, (folder / "out/report.html").read_text("utf-8")
    rows = load_csv("out/memberships.csv")
    features = {row["feature"]: row for row in load_csv("out/features.csv")}
    model, recipe = ibfcc.io.load_with_recipe("out/model.ibfcc")
    for marker, size in SIZES.items():
        own = [row for row, (_, group, _) in zip(rows, documents(), strict=True) if group == marker]
        (number,) = {int(row["cluster"]) for row in own}
        assert (numbers(own).argmax(axis=1) == number).all()
        assert int(features[marker]["cluster"]) == numbers([features[marker]]).argmax() == number
        assert model.top_features(1, recipe.feature_names)[number] == [marker]
        assert re.search(rf"^{number} +{size}  {marker},", said, re.MULTILINE)
        assert re.search(rf"Cluster {number} <[^>]*>{size} documents.*\n.*?>{marker}<", page)


def test_emptied_documents_keep_their_rows(capsys):
    rows = documents()
    rows[0][2], rows[40][2], rows[-1][2] = "", "the and of", "unheardof"
    save_csv("texts.csv", rows)
    for command, path in (
        (FIT, "out/memberships.csv"),
        ("predict out/model.ibfcc texts.csv -o new.csv", "new.csv"),
    ):
        assert run(command) == 0
        assert "Empty: 3 rows" in capsys.readouterr().out
        written = load_csv(path)
        assert [row["id"] for row in written] == [row[0] for row in rows]
        np.testing.assert_allclose(numbers(written)[[0, 40, -1]], 1 / 3, atol=1e-6)


def test_ids_come_out_as_they_went_in_but_never_as_formulas():
    ids = ["007", "NA", 'a,"b"\nc', "-5", "心臓", "=1+1", "@SUM(A1)", "-2+3", "+cmd", "a;=1"]
    rows = documents()
    for row, name in zip(rows, ids, strict=False):
        row[0] = name
    save_csv("texts.csv", rows)
    assert run(FIT) == 0
    written = [row["id"] for row in load_csv("out/memberships.csv")[: len(ids)]]
    assert written == [*ids[:5], *("'" + name for name in ids[5:9]), ids[9]]


def save_iris(path, order):
    iris = load_iris()
    rows = np.column_stack([iris.data, iris.target])[:, order].tolist()
    return save_csv(path, rows, np.array(["a", "b", "c", "d", "class"])[order])


@pytest.mark.parametrize("kind", ["text", "table", "matrix"])
def test_predict_repeats_the_fit(kind):
    if kind == "text":
        fitted, new = (
            "texts.csv",
            save_csv("n.csv", [r[::-1] for r in documents()], ["TEXT", "x", "ID"]),
        )
    elif kind == "table":
        fitted, new = save_iris("a.csv", [0, 1, 2, 3, 4]), save_iris("b.csv", [3, 1, 0, 2])
    else:
        sparse.save_npz(fitted := "a.npz", ibfcc.io.read("texts.csv").X)
        new = fitted
    assert run(f"fit {fitted} -k 3 -o out") == 0
    assert run(f"predict out/model.ibfcc {new} -o more/new.csv") == 0
    assert load_csv("more/new.csv") == load_csv("out/memberships.csv")


def test_results_are_replaced_only_on_request(folder, capsys):
    assert run(FIT) == 0
    (folder / "out/notes.txt").write_text("mine")
    before = contents(folder / "out")
    assert run("fit texts.csv -k 2 -o out") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert run("predict out/model.ibfcc texts.csv -o texts.csv --overwrite") == 1
    assert contents(folder / "out") == before
    assert run("fit texts.csv -k 2 -o out --overwrite") == 0
    after = contents(folder / "out")
    assert [name for name in after if after[name] == before[name]] == ["notes.txt"]


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (OSError("disk full"), 1)])
def test_a_failed_run_leaves_earlier_results_whole(folder, monkeypatch, fault, status):
    assert run(FIT) == 0
    before = contents(folder / "out")

    def fail(*_):
        raise fault

    monkeypatch.setattr("ibfcc.io.save", fail)
    assert run("fit texts.csv -k 2 -o out --overwrite") == status
    assert contents(folder / "out") == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "give a command"),
        ("fit absent.csv -k 3 -o out", "absent.csv: No such file"),
        ("fit texts.csv -k 0 -o out", "above 0"),
        ("fit texts.csv -k 88 -o out", "88 clusters of 87 rows"),
        (f"{FIT} --text-column body", "'body' is not among: id, class, text"),
        (f"{FIT} --t-u -1", "--t-u"),
        (f"{FIT} --encoding martian", "--encoding"),
        ("fit texts.csv -k 3 -o texts.csv", "not a folder"),
        ("predict texts.csv texts.csv -o new.csv", "not an ibfcc model"),
        ("compare texts.csv --format lines", "--label-column"),
    ],
)
def test_a_mistake_gets_one_line(capsys, command, cause):
    assert run(command) in (1, 2)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert os.listdir() == ["texts.csv"]


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert run(FIT) == 1
    assert "jinja2 is missing: install ibfcc with its 'cli' extra" in capsys.readouterr().err


def test_progress_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(FIT) == 0
    bars = capsys.readouterr().err
    assert "Reading" in bars
    assert "Clustering" in bars


def test_help_imports_no_numerics_and_covers_every_option():
    command = [sys.executable, "-X", "importtime", "-m", "ibfcc", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    assert "numpy" not in done.stderr
    assert "examples:" in done.stdout
    for field in fields(ibfcc.io.ReadOptions):
        assert field.name == "progress" or f"--{field.name.replace('_', '-')}" in done.stdout


def test_compare(capsys):
    assert run("compare texts.csv --label-column CLASS --runs 2") == 0
    table = capsys.readouterr().out
    assert re.search(r"ibFCC annealed +1\.000", table)
    assert all(name in table for name in ("ibFCC published", "FCM", "FCCM", "RFCC", "FCCI"))


def test_demo_needs_no_extra():
    said = run_python("""
        import sys
        class WithoutExtras:
            def find_spec(name, *_):
                if name in ("pandas", "python_calamine", "matplotlib", "jinja2", "tqdm"):
                    raise ModuleNotFoundError(name=name)
        sys.meta_path.insert(0, WithoutExtras)
        sys.stderr.isatty = lambda: True
        from ibfcc.cli import main
        sys.exit(main(["demo"]))
    """)
    assert "matrix" in said
    assert re.search(r"\d+% in cluster \d: \w+", said)
    assert float(re.search(r"F-measure ([\d.]+)", said)[1]) > 0.6
    assert os.listdir() == ["texts.csv"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_memberships_are_spelled_as_python_rounds_them(dtype):
    values = np.random.default_rng(0).dirichlet([0.1] * 3, 500).astype(dtype, order="F")
    values[:2] = [[1, 0, 1e-30], [0.99999996, 0.00099999, 0.5]]
    ibfcc.io.write_memberships("new.csv", range(500), values)
    written = [list(row.values())[2:] for row in load_csv("new.csv")]
    assert written == [[f"{value:.7f}" for value in row] for row in values.tolist()]
    with pytest.raises(ValueError, match="from 0 to 1"):
        ibfcc.io.write_memberships("new.csv", range(500), values * np.nan)
