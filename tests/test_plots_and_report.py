"""The pictures and the page."""

import base64
import re
import shutil
import subprocess
import tracemalloc
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from sample_corpus import SIZES, documents, save_csv
from scipy import sparse

from ibfcc import FCM, IBFCC, plot
from ibfcc.analysis import overview
from ibfcc.io import Dataset, Recipe, read
from ibfcc.report import write_report

MARKUP = '<script>document.title="taken"</script><img src=x>'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows = [[MARKUP, group, f"{MARKUP} {text}"] for _, group, text in documents()]
    for row in rows[-SIZES["skin"] :]:
        row[1] = "$\\oops$ 皮膚\x01<b>"
    return read(save_csv(tmp_path_factory.mktemp("in") / "<i>.csv", rows))


@pytest.fixture(scope="module")
def model(data):
    return IBFCC(3, random_state=0).fit(data.X)


def new_axes():
    return Figure().add_subplot()


def tick_names(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_plots_keep_the_numbering(model, data):
    ax = new_axes()
    assert plot.top_features(model, data.feature_names, ax=ax) is ax
    for marker, size in SIZES.items():
        number = model.column_labels_[data.feature_names.index(marker)]
        assert ax.patches[number].get_width() == size
        assert ax.texts[number].get_text().startswith(f" {marker},")
    ax = plot.classes(model, data.labels, ax=new_axes())
    shares = ax.images[0].get_array()
    assert shares[tick_names(ax.yaxis).index("lung"), model.labels_[60]] == 1


@pytest.mark.parametrize("dense", [False, True])
def test_coclusters_lie_on_the_diagonal(model, data, dense):
    ax = plot.coclusters(model, data.X.toarray() if dense else data.X, bins=20, ax=new_axes())
    assert tick_names(ax.xaxis) == tick_names(ax.yaxis) == ["0", "1", "2"]
    image, labels = ax.images[0].get_array(), np.sort(model.labels_)
    assert max(image.shape) <= 20
    strongest = image[ax.get_yticks().astype(int)].argmax(axis=1)
    assert (np.diff(strongest) > 0).all()
    np.testing.assert_array_equal(
        labels[(ax.get_yticks() * len(labels) / 20).astype(int)], range(3)
    )


def test_a_small_cluster_keeps_the_features_that_it_favours():
    X = np.repeat([[3.0, 1], [1, 3]], [50, 5], axis=0)  # the large cluster holds most of both
    ax = plot.coclusters(IBFCC(2, random_state=0).fit(X), X, ax=new_axes())
    assert tick_names(ax.xaxis) == ["0", "1"]


def test_spread_overlap_and_convergence(model):
    assert plot.membership_spread(model, ax=new_axes()).patches[0].get_data().values.sum() == 87
    line = plot.convergence(model, ax=new_axes()).lines[0]
    np.testing.assert_array_equal(line.get_ydata(), model.objective_history_)
    soft = SimpleNamespace(memberships_=np.array([[0.5, 0.5, 0], [1, 0, 0], [0, 0, 1]]))
    soft.cluster_names_ = [0, 1, 2]
    shared = plot.overlap(soft, ax=new_axes()).images[0].get_array()
    np.testing.assert_allclose([shared[0, 1], shared[0, 2]], [5**-0.5, 0])


def test_straddling_rows_take_turns_by_pair():
    memberships = np.array(
        [[0.51, 0.49, 0], [0.48, 0.52, 0], [0, 0.3, 0.7], [0.95, 0.05, 0], [1 / 3] * 3]
    )
    found = overview.straddling_rows(memberships, np.arange(5) < 4, 5)
    assert found == [(0, 0, 1), (2, 2, 1), (1, 1, 0)]


def test_a_large_sparse_fit_is_drawn_and_reported_in_little_memory(tmp_path):
    size, entries = 200_000, 1_000_000
    rng = np.random.default_rng(0)
    rows = np.arange(entries) // 5
    columns = rng.integers(size // 4, size=entries) * 4 + rows % 4
    X = sparse.csr_array((np.ones(entries), (rows, columns)), shape=(size, size))
    model = IBFCC(4, random_state=0, max_iter=5, tol=1).fit(X)
    data = Dataset(X, Recipe("counts"), labels=[str(row // 2) for row in range(size)])
    tracemalloc.start()
    try:
        plot.top_features(model, ax=new_axes())
        write_report(tmp_path / "report.html", model, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6  # the dense matrix would take 320 GB
    assert (tmp_path / "report.html").stat().st_size < 1e6


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_report_stays_small_with_many_clusters_and_long_texts(tmp_path):
    size, long = 1200, '"' * 5000
    X = sparse.csr_array(np.random.default_rng(0).poisson(0.3, (size, 60)))
    names = [long] * size
    data = Dataset(
        X, Recipe("text", names[:60]), names, [f"{n % 40}{long}" for n in range(size)], names
    )
    write_report(tmp_path / "report.html", IBFCC(600, random_state=0, n_init=1).fit(X), data)
    assert (tmp_path / "report.html").stat().st_size < 5e6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", [IBFCC(1), IBFCC(3, method="published"), FCM(3)], ids=repr)
def test_other_models_have_reports(tmp_path, data, estimator):
    write_report(tmp_path / "report.html", estimator.set_params(random_state=0).fit(data.X), data)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('<article id="cluster-') == estimator.n_clusters


@pytest.fixture(scope="module")
def report(tmp_path_factory, model, data):
    path = tmp_path_factory.mktemp("out") / "report.html"
    write_report(path, model, data)
    return path


def test_users_text_stays_text_and_nothing_is_fetched(report):
    page = report.read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<i>|<img src=x|&lt;b>", page)
    assert all(url.startswith(("#", "data:")) for url in re.findall(r'(?:src|href)="([^"]*)', page))
    images = [base64.b64decode(image) for image in re.findall(r'base64,([^"]*)', page)]
    assert "$\\oops$ 皮膚 <b>" in "".join(ElementTree.fromstring(images[1]).itertext())
    assert "<th>seed (random_state)<td>0" in page


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
@pytest.mark.parametrize("width", [400, 1200])
def test_the_report_in_a_browser(report, tmp_path, width):
    frame = tmp_path / "frame.html"
    frame.write_text(
        f"""<iframe src="{report.as_uri()}" width="{width}" onload="
        const page = this.contentDocument, body = page.documentElement;
        const drawn = [...page.images].filter(image => image.naturalWidth).length;
        const lost = [...page.links].filter(link => !page.querySelector(link.hash)).length;
        document.body.textContent = `${{page.title}}: ${{drawn}} of ${{page.images.length}} drawn,`
            + ` ${{lost}} lost links, overflow ${{body.scrollWidth > body.clientWidth}}`
        "></iframe>"""
    )
    command = [
        *(
            CHROMIUM,
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--allow-file-access-from-files",
        ),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *(f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", frame.as_uri()),
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "Clusters of &lt;i&gt;.csv: 5 of 5 drawn, 0 lost links, overflow false" in shown
