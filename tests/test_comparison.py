import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans

from ibfcc import compare, metrics

CLASSES = np.repeat(["lung", "heart", "skin"], 20)
COUNTS = np.random.default_rng(0).poisson(np.kron(np.eye(3), np.full((20, 10), 4)) + 0.1)


def test_runs_match_direct_fits():
    noise = np.random.default_rng(1).random((60, 5))
    kmeans = KMeans(n_init=1)
    result = compare(noise, CLASSES, 4, methods={"k-means": kmeans}, n_seeds=3, random_state=5)
    labels = [KMeans(4, n_init=1, random_state=seed).fit_predict(noise) for seed in (5, 6, 7)]
    for name in ("f_measure", "entropy", "clustering_score"):
        scores = [getattr(metrics, name)(CLASSES, each) for each in labels]
        assert [record[name] for record in result.records()] == pytest.approx(scores)
        assert result.mean(name) == {"k-means": pytest.approx(np.mean(scores))}
        assert result.std(name) == {"k-means": pytest.approx(np.std(scores))}
    assert not hasattr(kmeans, "labels_")


def test_prints_as_a_table():
    result = compare(COUNTS, CLASSES, methods={"Ward": AgglomerativeClustering()}, n_seeds=2)
    header, row, _, note = str(result).splitlines()
    assert row.startswith("Ward    1.000 (0.000)  0.000 (0.000)")
    assert header.index("Entropy") == row.index("0.000 (")
    assert note.startswith("3 clusters")


def test_warnings_and_empty_clusters_are_reported():
    result = compare(np.ones((60, 2)), CLASSES, methods={"k-means": KMeans()}, n_seeds=2)
    assert result.mean("empty_clusters") == {"k-means": 2}
    assert "k-means warned in 2 fit(s): Number of distinct clusters" in str(result)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="60 rows but there are 59 classes"):
        compare(sparse.csr_array(COUNTS), CLASSES[1:])
    with pytest.raises(ValueError, match="n_seeds"):
        compare(COUNTS, CLASSES, n_seeds=0)
    with pytest.raises(ValueError, match="methods is empty"):
        compare(COUNTS, CLASSES, methods={})
    with pytest.raises(ValueError, match="score must be one of"):
        compare(COUNTS, CLASSES, methods={"k-means": KMeans()}, n_seeds=1).mean("accuracy")
