import io
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from imaging import WAVELENGTHS, Spectra, spectra_to_lab
from imaging.tables import read_pairs, read_spectra, write_columns, write_csv, write_spectra, write_ti3

NAMES = st.text('aé葉1 ,;"=+-@#', min_size=1, max_size=8).filter(lambda name: name == name.strip())


def test_text_stays_text_and_numbers_stay_numbers():
    write_csv(file := io.StringIO(), ["a"], [["=1+1", "-x", -2, np.float32(-0.1), np.int64(7), None, np.nan]])
    assert file.getvalue() == "a\n'=1+1,'-x,-2,-0.1,7,,\n"


@given(ids=st.lists(NAMES, min_size=1, max_size=4))
def test_spectra_survive_a_round_trip(tmp_path_factory, ids):
    values = np.random.default_rng(0).uniform(0, 1, (len(ids), 31))
    path = tmp_path_factory.getbasetemp() / "spectra.csv"
    write_spectra(path, Spectra(tuple(ids), WAVELENGTHS, values))
    read = read_spectra(path)
    assert read.ids == tuple(ids)
    np.testing.assert_allclose(read.values, values, rtol=1e-6)


def test_ti3_survives_a_round_trip(tmp_path):
    rng = np.random.default_rng(0)
    spectra = Spectra(("S 1050-Y", 'a "b"', "#3"), WAVELENGTHS, rng.uniform(0, 1, (3, 31)))
    rgb, lab = rng.uniform(0, 1, (3, 3)), spectra_to_lab(spectra.values)
    for with_spectra in (spectra, None):
        write_ti3(tmp_path / "chips.ti3", spectra.ids, rgb, lab, with_spectra)
        read = read_pairs(tmp_path / "chips.ti3")
        assert read.ids == spectra.ids
        np.testing.assert_allclose(read.rgb, rgb, atol=1e-7)
        np.testing.assert_allclose(read.lab, lab, atol=1e-4)


def test_writing_csv_loads_no_heavy_library():
    script = "import sys; from imaging.tables import write_csv; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@given(
    st.lists(
        st.tuples(st.text('a-1=,"\n ', max_size=4) | st.none(), st.floats(), st.floats(), st.integers(0, 9))
    )
)
def test_columns_are_written_as_their_rows_would_be(rows):
    text, first, second, count = ([row[at] for row in rows] for at in range(4))
    by_row, by_column = io.StringIO(), io.StringIO()
    write_csv(by_row, "abcd", rows)
    write_columns(
        by_column, {"a": text, "b": np.array(first), "c": np.array(second), "d": np.array(count, int)}
    )
    assert by_column.getvalue() == by_row.getvalue()
