"""Guidance, the choice of the number of clusters, and stability, from the command line."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from sample_corpus import SIZES, documents, load_csv, numbers, run, save_csv

import ibfcc

FIT = "fit texts.csv -k 3 -o out"
HEART, LUNG, SKIN = "000", "050", "075"  # the first id of each group


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_csv("texts.csv", documents())


def memberships():
    return {row["id"]: row for row in load_csv("out/memberships.csv")}


def pictures(page):
    return [base64.b64decode(image).decode() for image in re.findall(r'base64,([^"]*)', page)]


def test_names_reach_every_output(capsys):
    Path("known.csv").write_text(f'id,cluster\n{SKIN},"=skin, <b>"\n')
    assert run(f"{FIT} --known-labels known.csv --seed-terms chest=LUNG,lterm3") == 0
    said, page = capsys.readouterr().out, Path("out/report.html").read_text("utf-8")
    assert "Guided by 1 known label, 2 seed terms; rows with a known label are not scored" in said
    assert run("predict out/model.ibfcc texts.csv -o new.csv") == 0
    names = {"heart": "", "lung": "chest", "skin": "'=skin, <b>"}
    for path in ("out/memberships.csv", "new.csv"):
        assert [row["name"] for row in load_csv(path)] == [names[row[1]] for row in documents()]
    features = {row["feature"]: row["name"] for row in load_csv("out/features.csv")}
    assert names.items() <= features.items()
    assert ibfcc.load("out/model.ibfcc").cluster_names_ == ["=skin, <b>", "chest", 2]
    assert re.search(r"^1 chest +25  lung,", said, re.MULTILINE)
    assert "Cluster 0 =skin, &lt;b&gt; <" in page
    assert all(">1 chest<" in picture for picture in pictures(page)[:3])


def test_a_column_of_known_clusters_keeps_their_numbers():
    known = {HEART: "2", LUNG: "0", SKIN: "NA"}
    rows = [[name, known.get(name, ""), text] for name, _, text in documents()]
    save_csv("texts.csv", rows, ["id", "mine", "text"])
    assert run(f"{FIT} --known-column Mine") == 0
    written = load_csv("out/memberships.csv")
    assert [row["cluster"] for row in written] == ["2"] * 50 + ["0"] * 25 + ["1"] * 12
    assert "name" not in written[0]


def test_links_hold_against_the_data():
    Path("together.csv").write_text(f"{HEART},{LUNG}\n")
    Path("apart.tsv").write_text("id1\tid2\n010\t011\n")
    assert run(f"{FIT} --must-link together.csv --cannot-link apart.tsv") == 0
    rows = memberships()
    assert rows[HEART]["cluster"] == rows[LUNG]["cluster"]
    assert rows["010"]["cluster"] != rows["011"]["cluster"]


@pytest.mark.parametrize(
    ("flags", "content", "cause"),
    [
        ("--must-link g --cannot-link g", "003,061", "parts rows '003' and '061'"),
        ("--must-link g", "003,004\n3,005", "g, line 2: no row has the id '3'"),
        ("--must-link g", "3,4", "g, line 1: no row has the id '3'"),
        ("--cannot-link g", "003,004,005", "line 1: give two cells"),
        ("--cannot-link g", "", "lists no rows"),
        ("--known-labels g", "003,a\n003,b", "'003' is given to both 'a' and 'b'"),
        ("--known-labels g", "003,0\n061,3", "the row '061' is given to cluster 3"),
        ("--known-labels g", "001,a\n002,b\n003,c\n004,d", "names 4 clusters"),
        ("--known-labels absent", "", "absent: No such file"),
        ("--seed-terms heart=the", "", "'the' is not a feature"),
        ("--seed-terms heart", "", "is not like heart=cardiac"),
        ("--seed-terms 0=heart --method published", "", "annealed"),
        ("-k 5-3", "", "rising range"),
    ],
)
def test_a_mistake_gets_one_line_that_names_ids(capsys, flags, content, cause):
    Path("g").write_text(content)
    assert run(f"{FIT} {flags}") in (1, 2)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not Path("out").exists()


def test_a_repeated_id_cannot_be_guided(capsys):
    save_csv("texts.csv", [*documents(), documents()[0]])
    Path("g").write_text(f"{HEART},a")
    assert run(f"{FIT} --known-labels g") == 1
    assert "several rows have the id '000'" in capsys.readouterr().err


def test_auto_and_stability_are_the_library_s(capsys):
    assert run("fit texts.csv -k 2-5 -o out --stability --seed 3") == 0
    X = ibfcc.io.read("texts.csv").X
    chosen = ibfcc.select_n_clusters(X, range(2, 6), 3)
    recurring = ibfcc.stability(chosen.model, X, random_state=3)
    assert chosen.best == len(SIZES)
    rows, page = load_csv("out/memberships.csv"), Path("out/report.html").read_text("utf-8")
    np.testing.assert_allclose(numbers(rows), chosen.model.memberships_, atol=1e-6)
    np.testing.assert_allclose([float(row["stability"]) for row in rows], recurring.rows)
    assert chosen.note in capsys.readouterr().out
    assert chosen.note in page
    assert any("Number of clusters" in picture for picture in pictures(page))
    shown = re.findall(r"stability ([\d.]+) <span class=\"stable", page)
    assert shown == [f"{value:.2f}" for value in recurring.clusters]


def test_auto_leaves_room_for_the_guidance(capsys):
    assert run("fit texts.csv -k auto -o out --seed-terms 3=skin") == 0
    assert "The guidance needs 4." in capsys.readouterr().out
    assert memberships()[SKIN]["cluster"] == "3"
