import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics.io import tables
from numerics.io.numerals import not_a_number
from numerics.io.tables import read_table


def read(folder, text):
    path = folder / "table.csv"
    path.write_bytes(text.encode())
    return read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        "step,loss\n1000,2.5\n2000,0.125\n",
        "\ufeffstep , loss\r\n1000 , 2.5\r\n\r\n,\r\n2000,0.125",
        "step;loss\n1000;2,5\n2000;0,125\n",
        "step;loss\n1.000;2,5\n2.000;0,125\n",
        'step,loss\n"1,000",2.5\n"2,000",0.125\n',
        "step\tloss\n1 000\t2.5\n2 000\t1.25E-01\n",
        "# step loss\n  1000   2.5\n# resumed\n  2000   0.125\n",
        "My runs,\nMade in May,\n,\nstep,loss\n1000,2.5\nstep,loss\n2000,0.125\n",
        "step,loss\n1000,2.5\n2000,0.125\nTotal,2.625\n",
        "step,loss\n-,-\n1000,2.5\n2000,0.125\n",
        "step,loss\n,nats\n1000,2.5\n2000,0.125\n",
        "My runs\nstep;loss\n[updates];[nats/token]\n1000;2,5\n2000;0,125\n",
        "Details,Values\nstep,loss\nsteps,nats\n1000,2.5\n2000,0.125\n",
        "sep=;\nstep;loss;\n1000;2.5;\n2000;0.125;\n",
    ],
)
def test_every_spelling_gives_the_same_table(tmp_path, text):
    assert read(tmp_path, text).to_dict("list") == {"step": [1000, 2000], "loss": [2.5, 0.125]}


@given(
    st.lists(st.tuples(st.floats(-1e30, 1e30), st.floats(0, 1)), min_size=2, max_size=8),
    st.sampled_from(",;\t| "),
)
def test_headerless_numbers_come_back_exactly(tmp_path_factory, rows, separator):
    table = read(tmp_path_factory.mktemp("t"), "\n".join(separator.join(map(repr, row)) for row in rows))
    assert list(table) == [0, 1]
    np.testing.assert_array_equal(table, rows)


def test_one_column_of_decimal_commas(tmp_path):
    assert read(tmp_path, "eigenvalue\n0,5\n0,25\n").to_dict("list") == {"eigenvalue": [0.5, 0.25]}


def test_sparse_rows_keep_their_line_numbers(tmp_path):
    table = read(tmp_path, "step,a,b\n\n1,,\n2,N/A,3\n3,4,\n")
    assert table.index.tolist() == [3, 4, 5]
    assert table["a"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("tail", "notes"),
    [
        ("average,3,4\n", ["line 4, named 'average'"]),
        ("Total,3,9\nMean,2,4\n\n", ["line 5", "line 4"]),
        ("# c,3,4\n", ["line 4"]),
    ],
)
def test_a_dropped_row_is_mentioned(tmp_path, tail, notes):
    table = read(tmp_path, "run,step,loss\na,1,5\nb,2,4\n" + tail)
    assert table["run"].tolist() == ["a", "b"]
    assert all(part in note for part, note in zip(notes, table.attrs["notes"], strict=True))


def test_a_run_that_is_named_average_is_kept(tmp_path):
    assert len(read(tmp_path, "run,step,loss\na,1,5\naverage,1,4\naverage,2,3\n")) == 3


def test_rows_past_the_sample_are_read_as_carefully(tmp_path):
    head = "step;loss\n" + "1.000;2\n" * 300
    assert read(tmp_path, head + "2.000;0,5\n").iloc[[0, -1]].to_numpy().tolist() == [[1000, 2], [2000, 0.5]]
    with pytest.raises(ValueError, match="line 302"):
        read(tmp_path, head + "1;2;3\n")


def test_an_ambiguous_comma_is_not_guessed(tmp_path):
    cell = read(tmp_path, "step;loss\n1;2,500\n2;1,250\n")["loss"].iloc[0]
    assert "thousands" in not_a_number(cell)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no rows"), ("a,b\n", "no rows"), ("a,b\n1,2\n1,2\n1,2,5\n", "line 4"), ("a,a\n1,2\n", "two columns")],
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_other_encodings_and_huge_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "wide.csv").write_text("a,b\n1,2\n", encoding="utf-16")
    with pytest.raises(ValueError, match="UTF-8"):
        read_table(tmp_path / "wide.csv")
    monkeypatch.setattr(tables, "MOST_BYTES", 4)
    with pytest.raises(ValueError, match="larger than"):
        read(tmp_path, "a,b\n1,2\n")
