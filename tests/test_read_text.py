"""Documents from columns, lines and folders."""

import csv
import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from ibfcc.io import read

TEXTS = [
    'Insulin lowers "blood" glucose, in diabetes',
    "",
    "The and of",
    "Coronary artery disease; blood flow in 24 patients",
    "Glucose and insulin in the café",
]
IDS = ["007", "NA", "null", "1.50", "é"]


def save(folder, form):
    path = folder / f"texts.{form}"
    if form == "txt":
        path.write_text("\n".join(TEXTS) + "\n", encoding="utf-8")
    elif form == "jsonl":
        lines = [json.dumps({"id": i, "text": t}) for i, t in zip(IDS, TEXTS, strict=True)]
        path.write_text("\n".join(lines))
    elif form == "folder":
        path.mkdir()
        (path / ".DS_Store").write_bytes(b"\xff")
        for number, text in enumerate(TEXTS):
            (path / f"{number}.txt").write_text(text, encoding="utf-8")
    else:
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file, delimiter="," if form == "csv" else "\t")
            broken = [text.replace(" in ", "\nin ") for text in TEXTS]
            writer.writerows([("ID", "Abstract"), *zip(IDS, broken, strict=True)])
    return path


def read_lines(folder, *lines, **options):
    (folder / "lines.txt").write_text("\n".join(lines), encoding="utf-8")
    return read(folder / "lines.txt", **options)


@pytest.mark.parametrize("form", ["txt", "jsonl", "csv", "tsv", "folder"])
def test_every_form_agrees_with_scikit_learn_and_keeps_emptied_rows(tmp_path, form):
    data = read(save(tmp_path, form))
    oracle = CountVectorizer(stop_words="english")
    np.testing.assert_array_equal(data.X.toarray(), oracle.fit_transform(TEXTS).toarray())
    assert data.feature_names == list(oracle.get_feature_names_out())
    assert any(note.startswith("Empty: 2 rows") for note in data.notes)
    if form in ("jsonl", "csv", "tsv"):
        assert data.ids == IDS


@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"min_df": 2}, ["blood", "glucose", "insulin"]),
        (
            {"min_df": 2, "stop_words": None, "max_df": 0.5},
            ["and", "blood", "glucose", "insulin", "the"],
        ),
        ({"max_features": 1, "stop_words": "none"}, ["in"]),
    ],
)
def test_vocabulary_options(tmp_path, options, terms):
    assert read(save(tmp_path, "txt"), **options).feature_names == terms


def test_a_recipe_repeats_the_ngrams_and_stop_words(tmp_path):
    (tmp_path / "stop").write_text("And\ndon't\n")
    data = read(save(tmp_path, "csv"), ngrams=2, stop_words=tmp_path / "stop")
    assert "glucose insulin" in data.feature_names
    again = read_lines(tmp_path, TEXTS[4], "unseen words", recipe=data.recipe)
    np.testing.assert_array_equal(again.X.toarray(), data.X.toarray()[[4, 1]])


def test_other_scripts(tmp_path):
    data = read_lines(tmp_path, "हिन्दी भाषा", "DNA心臓", "Cafe\u0301 café", "Сердце")
    assert set(data.feature_names) == {"हिन्दी", "भाषा", "dna", "心", "臓", "café", "сердце"}


def test_several_text_columns_and_classes(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text(
        '{"pmid": 12345678901234567890, "title": "aa", "text": "bb", "classes": ["x"]}\n'
        '{"pmid": 2, "title": "cc", "text": null, "classes": ["x", "y"]}\n'
    )
    data = read(path, text_column=["Title", "text"])
    assert data.feature_names == ["aa", "bb", "cc"]
    assert (data.ids, data.labels) == (["12345678901234567890", "2"], ["x", ""])


def test_subfolders_are_classes(tmp_path):
    for name in ("heart/a.txt", "lung/b.txt", "lung/c.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("several words")
    data = read(tmp_path)
    assert (data.ids, data.labels) == (["heart/a.txt", "lung/b.txt"], ["heart", "lung"])
    assert "Left out, not text files: lung/c.pdf" in data.notes


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="no terms are left"):
        read_lines(tmp_path, "the", "and")
    with pytest.raises(ValueError, match="--format tsv"):
        read_lines(tmp_path, "id\ttext", "1\tone", "2\ttwo")
    with pytest.raises(ValueError, match="--stop-words"):
        read_lines(tmp_path, "words", stop_words="klingon")


def test_the_quick_way_for_ascii_finds_the_same_terms(tmp_path):
    rng = np.random.default_rng(0)
    letters = [chr(code) for code in range(1, 128) if chr(code) not in "\r\n"] + list("abI" * 30)
    texts = ["".join(rng.choice(letters, 200)) for _ in range(30)]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    data = read(tmp_path / "texts.txt", ngrams=2)
    vectoriser = CountVectorizer(stop_words="english", ngram_range=(1, 2))
    assert (vectoriser.fit_transform(texts) != data.X).nnz == 0
    assert data.feature_names == vectoriser.get_feature_names_out().tolist()
