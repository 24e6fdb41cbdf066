"""Saved models reload, and damaged ones are refused."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from model_edits import parts_of, write
from sample_corpus import documents, save_csv
from sklearn.exceptions import NotFittedError
from support import run_python
from write_model_fixture import FIXTURES, MODELS, sample_files, write_models

import ibfcc
from ibfcc.io import load_with_recipe, read, save

ESTIMATORS = {
    "annealed": lambda: ibfcc.IBFCC(),
    "published": lambda: ibfcc.IBFCC(method="published"),
    **{name: getattr(ibfcc, name) for name in ("FCM", "FCCM", "FCCI", "RFCC")},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read(save_csv(tmp_path_factory.mktemp("in") / "texts.csv", documents()))


@pytest.fixture(scope="module")
def saved(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("out") / "model.ibfcc"
    save(ibfcc.IBFCC(3, random_state=0).fit(data.X), path, data.recipe)
    return path


def test_every_estimator_reloads_in_a_new_process(tmp_path, data):
    expected = {}
    for name, make in ESTIMATORS.items():
        model = make().set_params(n_clusters=3, random_state=0, n_threads=1).fit(data.X)
        model.save(tmp_path / name)
        again = ibfcc.load(tmp_path / name)
        assert again.get_params() == model.get_params() | {"n_threads": None}
        assert again.top_features(3) == model.top_features(3)
        for part in ("memberships_", "labels_", "feature_memberships_", "objective_history_"):
            np.testing.assert_array_equal(getattr(again, part), getattr(model, part))
        expected[name] = model.transform(data.X)
    (tmp_path / "expected").write_bytes(pickle.dumps((data.X, expected)))
    script = """if True:
        import pickle, ibfcc
        X, expected = pickle.load(open("expected", "rb"))
        for name, memberships in expected.items():
            assert (ibfcc.load(name).transform(X) == memberships).all(), name"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)


def test_names_are_kept_and_the_process_is_not(tmp_path, data):
    frame = pd.DataFrame(data.X.toarray(), columns=data.feature_names)
    model = ibfcc.IBFCC(3, random_state=np.random.RandomState(0), callback=lambda progress: None)
    model.fit(frame).save(tmp_path / "model")
    again, recipe = load_with_recipe(tmp_path / "model")
    assert (again.callback, again.random_state) == (None, None)
    assert recipe.feature_names == data.feature_names
    np.testing.assert_array_equal(again.predict(frame), model.labels_)


def test_no_training_text_and_no_pickle(saved):
    assert b"heart heart" not in saved.read_bytes()
    with np.load(saved, allow_pickle=False) as archive:
        assert all(archive[name].dtype != object for name in archive if name != "model.json")


@pytest.mark.parametrize("name", MODELS)
def test_version_1_still_loads(tmp_path, name):
    model, recipe = load_with_recipe(FIXTURES / "version-1" / f"{name}.ibfcc")
    data = read(sample_files(tmp_path)[MODELS[name][0]], recipe=recipe)
    expected = np.loadtxt(FIXTURES / "version-1" / f"{name}.txt")
    np.testing.assert_allclose(model.transform(data.X), expected, atol=1e-4)


def test_every_saved_field_is_documented(tmp_path):
    def names_in(node):
        if isinstance(node, dict) and "class" in node:
            parts = node.get("fitted", node["arguments"])  # parameters are in the reference
            yield from (node["class"], *parts)
            for part in parts.values():
                yield from names_in(part)

    write_models(tmp_path, tmp_path)
    page = (FIXTURES.parents[1] / "docs" / "formats.md").read_text("utf-8")
    for name in MODELS:
        header = parts_of(tmp_path / f"{name}.ibfcc")[0]
        names = [*names_in(header["estimator"]), *names_in(header["recipe"])]
        assert [name for name in names if f"`{name}`" not in page] == []


def test_no_edit_of_a_model_crashes_or_raises_anything_but_a_value_error(tmp_path):
    """This tries one edit in 19. With a step of 1, it tries them all."""
    write_models(tmp_path, tmp_path)
    script = """
        import os, sys
        from model_edits import faults
        from write_model_fixture import MODELS
        os.chdir(sys.argv[1])
        for name, (kind, *_) in MODELS.items():
            print(*faults(f"{name}.ibfcc", f"{kind}.csv", step=19), sep="\\n", end="")
    """
    assert run_python(script, tmp_path) == ""


def test_a_failed_save_keeps_the_old_file(tmp_path, saved, monkeypatch):
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(NotFittedError):
        save(ibfcc.IBFCC(), path)

    def fail(*_, **__):
        raise OSError("disk full")

    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(OSError, match="disk full"):
        ibfcc.load(saved).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_damage_is_refused_or_harmless(tmp_path, saved, data):
    content, path = saved.read_bytes(), tmp_path / "damaged"
    expected = ibfcc.load(saved).transform(data.X)
    for length in range(0, len(content), 499):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="not an ibfcc model, or it is damaged"):
            ibfcc.load(path)
    for place in range(0, len(content), 61):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        try:
            model = ibfcc.load(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(model.transform(data.X), expected)


def fitted(header):
    return header["estimator"]["fitted"]


def fields(header):
    return fitted(header)["_model"]["arguments"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header: header.update(version=2), "newer ibfcc"),
        (lambda header: header["estimator"].update({"class": "show_config"}), "cannot hold"),
        (lambda header: fitted(header).update(__class__=1), "not a fitted"),
        (lambda header: fitted(header).update(n_features_in_=5), "n_features_in_ should be"),
        (lambda header: fitted(header).update(given_names_=["a"]), "given_names_ should"),
        (lambda header: fields(header).update(mass=fields(header)["column_weights"]), "shape"),
        (lambda header: fields(header).update(sums=[[1.0]]), "sums .* wrong type"),
        (lambda header: fields(header).update(t_u=float("nan")), "t_u .* wrong type"),
        (lambda header: fields(header).update(t_v=0), "temperature"),
        (lambda header: header["recipe"]["arguments"].update(n_features=5), "5 features"),
        (lambda header: header["recipe"]["arguments"].update(kind="measurements"), "encoder"),
    ],
)
def test_edited_headers(tmp_path, saved, edit, message):
    header, arrays = parts_of(saved)
    edit(header)
    with pytest.raises(ValueError, match=message):
        ibfcc.load(write(tmp_path / "edited", header, arrays))
