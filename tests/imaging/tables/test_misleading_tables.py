"""Tables whose names or wavelengths could be misread."""

import numpy as np
import pytest

from imaging import InputError, Spectra
from imaging.tables import read_reference, read_spectra, write_csv

NM = np.arange(400.0, 701, 10)
LEAF = 0.05 + 0.1 * np.exp(-(((NM - 550) / 40) ** 2))
CXF = """<CxF><Resources><Object Name="red"><ColorCIELab ColorSpecification="one">
<L>42</L><A>50</A><B>26</B></ColorCIELab></Object>
<ColorSpecification Id="one">{}</ColorSpecification></Resources></CxF>"""


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize(
    "names",
    [
        ("50% shade", "full sun"),
        ("50% shade", "80% shade"),
        ("shade 50%", "shade 80%"),
        ("ambient CO2", "elevated CO2"),
        ("low/medium", "high"),
        ("irradiated", "control"),
    ],
)
def test_names_of_treatments_say_nothing_of_the_unit(tmp_path, names, scale):
    write_csv(path := tmp_path / "a.csv", ["nm", *names], zip(NM, scale * LEAF, scale * LEAF, strict=True))
    spectra = read_spectra(path)
    assert spectra.ids == names
    assert spectra.values[0] == pytest.approx(LEAF)


def test_one_column_does_not_decide_the_unit_of_the_others(tmp_path):
    write_csv(path := tmp_path / "a.csv", ["nm", "old (%)", "new"], zip(NM, 100 * LEAF, LEAF, strict=True))
    with pytest.raises(InputError, match="one unit"):
        read_spectra(path)


@pytest.mark.parametrize("bands", [[0, 15, 28, 30], [*range(8), *range(22, 31)]])
def test_no_colour_is_computed_across_a_gap_in_the_wavelengths(tmp_path, bands):
    write_csv(path := tmp_path / "a.csv", ["id", *NM[bands]], [["leaf", *LEAF[bands]]])
    with pytest.raises(InputError, match="no values between"):
        read_reference(path)
    with pytest.raises(InputError, match="no values between"):
        Spectra(("leaf",), NM[bands], LEAF[None, bands]).resample()

    write_csv(path, ["id", "L", "a", "b", *NM[bands]], [["leaf", 40, -15, 20, *LEAF[bands]]])
    reference = read_reference(path)
    assert reference.spectra is None and reference.lab[0] == pytest.approx([40, -15, 20])


def test_steps_of_20_nm_are_enough():
    assert Spectra(("leaf",), NM[::2], LEAF[None, ::2]).resample().values[0] == pytest.approx(LEAF, abs=0.003)


@pytest.mark.parametrize("stated", ["", "<Illuminant>D50</Illuminant>", "<Illuminant>Custom</Illuminant>"])
def test_the_given_illuminant_applies_to_cxf_too(tmp_path, stated):
    (tmp_path / "given.cxf").write_text(CXF.format(stated))
    (tmp_path / "stated.cxf").write_text(CXF.format("<Illuminant>D65</Illuminant>"))
    given = read_reference(tmp_path / "given.cxf", illuminant="D65")
    assert given.lab == pytest.approx(read_reference(tmp_path / "stated.cxf").lab)
