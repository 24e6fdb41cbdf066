"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pytest
from scipy import sparse
from support import FILES, needs_files

from ibfcc.io import read

CLEAN = """id,größe,mass,dose,class
007,1.5,1200.5,-3,a
NA,2.5,,4,b
x y,3.25,900,5,a
1e5,4.5,15,9,b
"""


@pytest.fixture
def read_text(tmp_path):
    def save_and_read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return save_and_read


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def assert_same(data, clean):
    np.testing.assert_array_equal(dense(data.X), dense(clean.X))
    assert (data.ids, data.labels) == (clean.ids, clean.labels)
    assert data.feature_names == clean.feature_names


def test_a_clean_table_goes_through_the_encoder(read_text):
    import pandas as pd

    from ibfcc import TableEncoder

    data = read_text(CLEAN)
    frame = pd.DataFrame(
        {"größe": [1.5, 2.5, 3.25, 4.5], "mass": [1200.5, None, 900, 15], "dose": [-3.0, 4, 5, 9]}
    )
    np.testing.assert_array_equal(dense(data.X), dense(TableEncoder().fit_transform(frame)))
    assert data.ids == ["007", "NA", "x y", "1e5"]
    assert data.labels == ["a", "b", "a", "b"]
    assert "Columns used (3): größe, mass, dose" in data.notes


SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title": "Results, March\n\n" + CLEAN,
    "padded title": "Results,,,,\n,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "error cell": CLEAN.replace(",,", ",#DIV/0!,"),
    "typographic minus": CLEAN.replace("-3", "\u22123"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "totals": CLEAN + "Total,11.75,2115.5,15,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "row of dashes": CLEAN.replace("007", ",-,-,-,\n007"),
    "footnote": CLEAN + "\nSource: our lab\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(read_text, variant):
    assert_same(read_text(VARIANTS[variant]), read_text(CLEAN))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}),
        (CLEAN.replace(",,", ",n.d.,"), "row 3 of column 'mass'.*--missing", {"missing": "n.d."}),
        (CLEAN.replace("007", ",cm,g,ml,\n007"), "'cm'.*--skip-rows 2", {"skip_rows": [2]}),
    ],
)
def test_the_flag_in_the_message_settles_it(read_text, content, message, options):
    with pytest.raises(ValueError, match=message):
        read_text(content)
    assert_same(read_text(content, **options), read_text(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        (CLEAN.replace("900", "inf"), "row 4 of column 'mass'"),
        (CLEAN.replace("900", "9_00"), "'9_00'"),
        (CLEAN.replace("900", "9,00"), "row 4 has 6 cells"),
        (CLEAN.replace("x y", '"x y'), "row 4 has a stray or unclosed quote"),
        ("a;b\n1,200;3\n2,400;4\n", "--decimal"),
        ("country,2019,2020,2021\nx,1.5,2,3\ny,4,5,6\n", "--header-row 1"),
        ("a,b\n1%,2\n3%,5\n", "'1%'"),
    ],
)
def test_refusals_name_the_cause(read_text, content, message):
    with pytest.raises(ValueError, match=message):
        read_text(content)


def test_rows_of_numbers_with_spaces_between(read_text):
    numbers = "0 3 1\n2 0 0\n9 1 20\n"
    with pytest.raises(ValueError, match="only numbers: give --format csv"):
        read_text(numbers, "numbers.txt")
    data = read_text(numbers, "numbers.txt", format="csv")
    np.testing.assert_array_equal(dense(data.X), np.loadtxt(numbers.splitlines()))


def test_a_header_without_a_name_for_the_ids(read_text):
    data = read_text("a\tb\ng1\t0\t3\ng2\t2\t0\n", "from_r.tsv")
    assert (data.ids, data.feature_names) == (["g1", "g2"], ["a", "b"])
    np.testing.assert_array_equal(dense(data.X), [[0, 3], [2, 0]])


def test_columns_that_spell_out_the_class_or_never_vary_are_named(read_text):
    lines = [f"{n / 7},{int(n % 3 == 0)},{n % 2},5,{'abc'[n % 3]}\n" for n in range(30)]
    data = read_text("x,is_a,odd,five,class\n" + "".join(lines))
    assert "these columns: is_a. " in data.cautions[0]
    assert "No effect, since they never vary: five" in data.notes
    assert not read_text("x,is_a,odd,five,class\n" + "".join(lines), exclude="is_a").cautions


def test_documents_in_tables(read_text):
    sentences = "the heart has four chambers\nthe lung has five lobes\n"
    with pytest.raises(ValueError, match="--header-row 0"):
        read_text(sentences)
    assert read_text(sentences, header_row=0).texts == sentences.splitlines()
    assert read_text("id,text\n1,NA\n2,heart lung\n").texts == ["", "heart lung"]
    authors = "Ames A; Brook B; Clark C; Dunn D; Evans E; Frost F"
    papers = [f"{n},{line} in all,{authors}\n" for n, line in enumerate(sentences.splitlines())]
    assert read_text("PMID,Title,Authors\n" + "".join(papers)).recipe.columns == ["Title"]


def test_gzip_and_capitals(read_text):
    assert_same(read_text(gzip.compress(CLEAN.encode()), "T.CSV.GZ"), read_text(CLEAN))


def test_no_header_loses_no_row(read_text):
    data = read_text("5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n")
    assert data.X.shape[0] == 3
    assert data.recipe.columns == ["column 1", "column 2"]


def test_counts_are_counts_unless_told(read_text):
    counts = "site,oak,ash,elm\nA,0,5,1\nB,12,0,0\nC,3,2,0\n"
    data = read_text(counts)
    assert (data.kind, data.ids) == ("counts", ["A", "B", "C"])
    assert dense(data.X).tolist() == [[0, 5, 1], [12, 0, 0], [3, 2, 0]]
    assert read_text(counts, kind="measurements").kind == "measurements"
    assert read_text("age,height\n40,170\n62,155\n35,181\n").kind == "measurements"
    with pytest.raises(ValueError, match=r"'-3\.0', which is no count"):
        read_text(CLEAN, kind="counts")


@pytest.mark.parametrize("name", ["", "Case #", "patient_id", "MouseID", "Target", "n"])
def test_ids_and_classes_are_not_clustered_on(read_text, name):
    data = read_text(f"{name},lipid,acid\n1,.5,9\n2,.7,3\n3,.1,5\n4,.2,1\n")
    assert data.recipe.columns == ["lipid", "acid"]
    assert any((name or "column 1") in note for note in data.notes)


def test_choosing_columns(read_text):
    table = "a,b,c,sex\n1.5,2,3,f\n4,5.5,6,m\n7,1,9.5,f\n"
    assert "Left out (not numbers; see --include): sex" in read_text(table).notes
    assert read_text(table, include="SEX").recipe.categories == ["sex"]
    assert read_text(table, columns="b:c").recipe.columns == ["b", "c"]
    assert read_text(table, exclude="a,c").recipe.columns == ["b"]
    with pytest.raises(ValueError, match="--label-column: 'kind' is not among: a, b, c, sex"):
        read_text(table, label_column="kind")


def test_a_recipe_matches_columns_by_name(read_text):
    clean = read_text(CLEAN)
    data = read_text("DOSE,extra,Mass,Id,GRÖSSE\n4,8,,NA,2.5\n", recipe=clean.recipe)
    np.testing.assert_array_equal(dense(data.X), dense(clean.X)[[1]])
    assert data.ids == ["NA"]
    with pytest.raises(ValueError, match="the model needs: 'mass'"):
        read_text("größe,dose\n1,2\n", recipe=clean.recipe)


def test_json_lines_as_a_table(read_text):
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    records = [
        dict(
            zip(header, [row[0], *(float(v) if v else None for v in row[1:4]), row[4]], strict=True)
        )
        for row in rows
    ]
    assert_same(read_text("\n".join(map(json.dumps, records)), "t.jsonl"), read_text(CLEAN))
    assert_same(read_text(json.dumps(records, indent=1), "t.json"), read_text(CLEAN))
    with pytest.raises(ValueError, match="line 2 is not a JSON object"):
        read_text('{"a": 1}\n{"a": \n', "t.jsonl")


def save_workbook(path, *titles):
    book = openpyxl.Workbook()
    book.remove(book.active)
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    for title in titles:
        sheet = book.create_sheet(title)
        for row in (["Results"], [], header):
            sheet.append(row)
        for row in rows:
            sheet.append([row[0], *(float(v) if v else None for v in row[1:4]), row[4]])
    book.save(path)
    return path


def test_spreadsheets(read_text, tmp_path):
    assert_same(read(save_workbook(tmp_path / "a.xlsx", "Only")), read_text(CLEAN))
    two = save_workbook(tmp_path / "b.xlsx", "May", "June")
    with pytest.raises(ValueError, match="--sheet: May, June"):
        read(two)
    assert_same(read(two, sheet="june"), read_text(CLEAN))


def test_size_limits(read_text, tmp_path):
    with pytest.raises(ValueError, match="--max-size"):
        read_text(gzip.compress(b"1,2\n" * 1_000_000), "big.csv.gz", max_size=1)
    small, huge = save_workbook(tmp_path / "a.xlsx", "Only"), tmp_path / "huge.xlsx"
    with zipfile.ZipFile(small) as source, zipfile.ZipFile(huge, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"A1:E7", b"A1:XFD1048576"))
    with pytest.raises(ValueError, match="1,048,576 x 16,384 cells"):
        read(huge)


@needs_files
@pytest.mark.parametrize(
    ("name", "options", "rows", "columns", "classes"),
    [
        ("BreastTissue.xls", {}, 106, 9, 6),
        ("CTG.xls", {"sheet": "Data", "columns": "LB:Tendency"}, 2126, 21, 10),
        ("CTG.xls", {"sheet": "Raw Data", "columns": "LB:Tendency"}, 2126, 22, 10),
        ("Data_Cortex_Nuclear.xls", {}, 1080, 77, 8),
        ("lung-cancer.csv", {}, 32, 56, 3),
    ],
)
def test_real_tables(name, options, rows, columns, classes):
    data = read(FILES / name, **options)
    assert (len(data.ids), len(data.recipe.columns)) == (rows, columns)
    assert (data.kind, len(set(data.labels))) == ("measurements", classes)
