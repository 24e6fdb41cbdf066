"""The command on a folder of shards."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sample_corpus import load_csv, numbers, run
from scipy import sparse
from support import planted

import ibfcc
from ibfcc.io.sampling import RowSample

X, GROUPS = planted(n_rows=300, n_columns=90, n_groups=3, tokens=20)
X = sparse.vstack([X[:100], sparse.csr_array((1, 90)), X[101:]], "csr")
FIT = "fit shards -k 3 -o out"


def save_lines(path, values):
    Path(path).write_text("".join(f"{value}\n" for value in values))


def save_shards(folder, matrix):
    os.mkdir(folder)
    for number, (start, stop) in {1: (0, 0), 2: (0, 70), 10: (70, 200), 11: (200, 300)}.items():
        sparse.save_npz(f"{folder}/part{number}.npz", matrix[start:stop])


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_shards("shards", X)
    save_lines("ids", (f"{row:04}" for row in range(300)))
    save_lines("terms", (f"t{column}" for column in range(90)))
    save_lines("classes", GROUPS)


def test_shards_give_the_result_of_one_matrix(capsys, monkeypatch):
    monkeypatch.setattr("ibfcc.cli.fitting._SAMPLE_ROWS", 120)
    assert run(f"{FIT} --row-names ids --feature-names terms --labels classes --stability") == 0
    said, page = capsys.readouterr().out, Path("out/report.html").read_text("utf-8")
    model, rows = ibfcc.IBFCC(3, random_state=0).fit(X), load_csv("out/memberships.csv")
    np.testing.assert_allclose(numbers(rows), model.memberships_, atol=1e-4)
    assert [row["id"] for row in rows] == Path("ids").read_text().split()
    assert "Placed 300 rows; 1 empty" in said
    assert float(said.split("F-measure ")[1][:5]) > 0.98
    assert "random sample of 120" in page
    for number, size in enumerate(np.bincount(model.labels_)):
        assert f'Cluster {number} <span class="aside">{size} rows' in page
    assert len(os.listdir("out")) == 4  # the checkpoint is gone

    save_shards("reversed", X[:, ::-1])
    save_lines("smret", (f"t{column}" for column in reversed(range(90))))
    assert run("predict out/model.ibfcc reversed -o new.csv --feature-names smret") == 0
    np.testing.assert_allclose(numbers(load_csv("new.csv")), numbers(rows), atol=1e-5)


def test_memory_mapped_arrays_and_auto():
    os.mkdir("arrays")
    parts = {"data": X.data, "indices": X.indices, "indptr": X.indptr.astype(np.int64)}
    for name, array in (parts | {"shape": X.shape}).items():
        np.save(f"arrays/{name}.npy", array)
    assert run("fit arrays -k 2-4 -o mapped") == run(FIT) == 0
    assert load_csv("mapped/memberships.csv") == load_csv("out/memberships.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("sign", ["fit.checkpoint", ".ibfcc-"], ids=["fitting", "writing"])
def test_a_killed_run_resumes(capsys, sign):
    """It dies on loading the third shard, once a file with this name is in the output folder."""
    script = f"""if True:
        import os, signal
        from pathlib import Path
        from scipy import sparse
        from ibfcc.cli import main
        def load_or_die(path, load=sparse.load_npz):
            if "part10" in str(path) and list(Path("out").glob("{sign}*")):
                os.kill(os.getpid(), signal.SIGKILL)
            return load(path)
        sparse.load_npz = load_or_die
        main("{FIT} --checkpoint-seconds 1e-9".split())"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert done.returncode == -signal.SIGKILL
    assert run(FIT) == 0
    assert "Resuming from" in capsys.readouterr().out
    assert run("fit shards -k 3 -o whole") == 0
    assert sorted(os.listdir("out")) == sorted(os.listdir("whole"))
    assert load_csv("out/memberships.csv") == load_csv("whole/memberships.csv")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: Path(path).write_bytes(b"junk"),
        lambda path: sparse.save_npz(path, X[:5, :80]),
        lambda path: sparse.save_npz(path, -X[:5]),
    ],
    ids=["unreadable", "narrow", "negative"],
)
def test_a_bad_shard_is_named_and_can_be_mended(capsys, spoil):
    assert run("fit shards -k 3 -o first") == 0
    spoil("shards/part12.npz")
    for command in (FIT, "predict first/model.ibfcc shards -o out/new.csv"):
        assert run(command) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert "part12.npz" in line
        assert os.listdir("out") == []
    os.remove("shards/part12.npz")
    assert run(FIT) == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--row-names terms", "terms has fewer lines"),
        ("--feature-names ids", "300 feature names for 90 columns"),
        ("--transpose", "--transpose doesn't apply"),
        ("--seed-terms a=1", "neither guidance"),
    ],
)
def test_mistakes(capsys, flags, cause):
    assert run(f"{FIT} {flags}") == 1
    assert cause in capsys.readouterr().err
    assert not Path("out/memberships.csv").exists()


def test_the_sample_is_uniform_and_keeps_rows_with_their_ids():
    parts, picked = list(ibfcc.io.ShardedData("shards", labels="classes")), []
    for seed in range(40):
        sample = RowSample(50, seed)
        for part in parts:
            sample.add(part)
        rows = np.array(sample.data.ids, int) - 1
        assert (np.diff(rows) > 0).all()
        assert (X[rows] != sample.data.X).nnz == 0
        assert sample.data.labels == list(map(str, GROUPS[rows]))
        picked.extend(rows)
    np.testing.assert_allclose(np.bincount(np.array(picked) // 100), 2000 / 3, rtol=0.1)
