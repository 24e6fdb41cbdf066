import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

from ibfcc import TableEncoder


def encode(table, **parameters):
    return TableEncoder(**parameters).set_output(transform="pandas").fit_transform(table)


@pytest.fixture
def patients():
    return pd.DataFrame(
        {
            "change": [-4.0, 0.0, 4.0, np.nan],
            "site": [7, 7, 7, 7],
            "sex": ["F", "M", None, "F"],
            "smoker": [True, False, False, True],
        }
    )


@parametrize_with_checks([TableEncoder()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_worked_example(patients):
    assert encode(patients).to_dict("list") == {
        "change high": pytest.approx([0, 4 / 9, 1, 0]),
        "change low": pytest.approx([1, 4 / 9, 0, 0]),
        "sex=F": [1, 0, 0, 1],
        "sex=M": [0, 1, 0, 0],
        "smoker=False": [0, 1, 1, 0],
        "smoker=True": [1, 0, 0, 1],
    }


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes().to_numpy(),
        lambda table: table.astype({"sex": "category", "smoker": object}),
        lambda table: table.to_numpy().tolist(),
        lambda table: table.assign(change=["-4", "0", " 4.0", ""], sex=["F ", "M", " ", "F"]),
    ],
)
def test_storage_types_do_not_matter(patients, convert):
    assert_array_equal(TableEncoder().fit_transform(convert(patients)), encode(patients))


def test_new_values_are_clipped_and_new_categories_add_nothing(patients):
    new = patients[:2].assign(change=[-1e9, 50], sex=["X", "M"], site=[1, 2])
    features = TableEncoder().fit(patients).transform(new)
    assert_array_equal(features[:, :4], [[0, 1, 0, 0], [1, 0, 0, 1]])


@pytest.mark.parametrize("outlier", [1e3, -1e3, 1e300])
@pytest.mark.parametrize(
    "values", [np.arange(4.0), np.linspace(0, 1, 200), np.r_[np.zeros(200), 1, 2, 3, 4]]
)
def test_an_outlier_does_not_flatten_its_column(values, outlier):
    clean = TableEncoder().fit_transform(values[:, None])
    spoiled = TableEncoder().fit_transform(np.append(values, outlier)[:, None])
    assert_array_equal(spoiled[:-1], clean)
    assert_array_equal(spoiled[-1], [outlier > 0, outlier < 0])


def test_a_rare_flag_is_not_an_outlier():
    flag = np.r_[np.zeros(999), 1]
    assert_array_equal(TableEncoder().fit_transform(flag[:, None])[:, 0], flag)


def test_numeric_codes_can_be_declared_categorical():
    table = pd.DataFrame({"ward": [1, 2, 3]})
    for column in ("ward", 0):
        encoder = TableEncoder(categorical=[column]).fit(table)
        assert encoder.get_feature_names_out().tolist() == ["ward=1", "ward=2", "ward=3"]
        features = encoder.transform(pd.DataFrame({"ward": [2.0, np.nan]}))
        assert_array_equal(features, [[0, 1, 0], [0, 0, 0]])


def test_rare_categories_share_a_feature():
    features = encode(pd.DataFrame({"drug": list("aaabbcd")}), max_categories=3)
    assert features.sum().to_dict() == {"drug=a": 3, "drug=b": 2, "drug (other)": 2}


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_dates_are_measurements(zone):
    dates = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", None]).tz_localize(zone)
    features = encode(pd.DataFrame({"seen": dates, "stay": dates - dates[0]}))
    assert_allclose(features[["seen high", "stay high"]].T, [[0, 4 / 9, 1, 0]] * 2)


@pytest.mark.parametrize(
    ("column", "parameters", "message"),
    [
        ([1, np.inf, 3], {}, "'dose' is infinite in row 1"),
        ([*range(20), "?"], {}, r"'dose' holds numbers and also '\?'"),
        ([1, 1, np.nan], {}, "No column varies"),
        ([1, 2], {"categorical": ["dos"]}, "lacks: .'dos'"),
        ([1, 2], {"categorical": "dose"}, "must be a list"),
        ([1, 2], {"max_categories": 1}, "max_categories"),
    ],
)
def test_bad_input_is_named(column, parameters, message):
    with pytest.raises(ValueError, match=message):
        encode(pd.DataFrame({"dose": column}), **parameters)


def test_text_in_a_fitted_numeric_column_is_named(patients):
    with pytest.raises(ValueError, match=r"'change' should hold numbers.*'n/a'"):
        TableEncoder().fit(patients).transform(patients.assign(change="n/a"))


def test_fitted_state_survives_json(patients):
    encoder, copy = TableEncoder().fit(patients), TableEncoder()
    for name, value in vars(encoder).items():
        if isinstance(value, np.ndarray):
            setattr(copy, name, np.array(json.loads(json.dumps(value.tolist())), value.dtype))
        else:
            setattr(copy, name, json.loads(json.dumps(value)))
    assert_array_equal(copy.transform(patients), encoder.transform(patients))


def test_works_without_pandas():
    program = (
        "import sys; sys.modules['pandas'] = None; from ibfcc import TableEncoder;"
        "del sys.modules['pandas'];"
        "print(TableEncoder().fit_transform([[1, 'a'], [None, 'b'], [3, None]]).sum(axis=1))"
    )
    output = subprocess.check_output([sys.executable, "-P", "-c", program], text=True)
    assert output.strip() == "[2. 1. 1.]"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    arrays(float, (12, 3), elements=st.integers(-50, 50) | st.just(np.nan)),
    st.sampled_from([2.0**-30, 1.0, 2.0**30]),
    st.integers(-1000, 1000),
)
def test_units_and_row_order_do_not_matter(table, scale, shift):
    table[:2, 0] = 0, 1
    features = TableEncoder().fit_transform(table)
    assert ((features >= 0) & (features <= 1)).all()
    assert_allclose(TableEncoder().fit_transform((table[::-1] + shift) * scale), features[::-1])
