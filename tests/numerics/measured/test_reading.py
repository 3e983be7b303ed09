import numpy as np
import pytest

import numerics as nm

EIGENVALUES, TARGET = [1.0, 0.25, 0.125], [0.5, -2.0, 0.0]


def assert_read(path):
    spectrum = nm.read_spectrum(path)
    assert (spectrum.eigenvalues.tolist(), spectrum.target.tolist()) == (EIGENVALUES, TARGET)


@pytest.mark.parametrize(
    "text",
    [
        "eigenvalues,target\n1,0.5\n0.25,-2\n0.125,0\n",
        "My task\n\nk;Target;Eigenvalue\r\n1;0,5;1\r\n\r\n2;-2;0,25\r\n3;0;0,125\r\n",
        "1.0e+00 5.0e-01\n2.5e-01 -2.0e+00\n1.25e-01 0.0e+00\n",
    ],
)
def test_tables(tmp_path, text):
    (tmp_path / "s.csv").write_text(text)
    assert_read(tmp_path / "s.csv")


def test_arrays(tmp_path):
    rows = np.array([EIGENVALUES, TARGET])
    for array in (rows, rows.T, np.rec.fromarrays(rows[::-1], names="target,eigenvalues")):
        np.save(tmp_path / "s.npy", array)
        assert_read(tmp_path / "s.npy")
    np.savez_compressed(tmp_path / "s.npz", target=TARGET, Eigenvalues=EIGENVALUES, other=[1])
    assert_read(str(tmp_path / "s.npz"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("eigenvalues,power\n1,2\n0.5,3\n", "named 'target'"),
        ("1,1,2\n2,0.5,3\n", "named 'eigenvalues'"),
        ("eigenvalues,target\n1,2\n0.5,\n0.2,1\n", "line 3: no number"),
        ("eigenvalues,target\n1,2\n0.5,two\n", "line 3: 'two'"),
        ("eigenvalues,target\n1,2\n-0.5,2\n", "s.csv: every entry of eigenvalues"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        nm.read_spectrum(tmp_path / "s.csv")


def test_pickled_ambiguous_and_damaged_arrays_are_refused(tmp_path):
    objects = np.array([EIGENVALUES, TARGET], dtype=object)
    np.save(tmp_path / "pickled.npy", objects)
    np.savez(tmp_path / "pickled.npz", eigenvalues=objects[0], target=objects[1])
    np.save(tmp_path / "square.npy", np.eye(2))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "pickled.npz").read_bytes()[:100])
    (tmp_path / "empty.npy").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="does not tell" if path.stem == "square" else "damaged or holds Python"):
            nm.read_spectrum(path)
