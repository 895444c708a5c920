"""Lab and XYZ for another illuminant are converted, or the user is asked. They never pass for D50."""

import numpy as np
import pytest

from calibration.charts import colorchecker_reference
from imaging import InputError, Viewing, delta_e00, xyz_to_lab
from imaging.tables import read_pairs, read_reference

CARD = colorchecker_reference()


@pytest.fixture
def write(tmp_path):
    def write(space, light, header=None, before="", after="", extra="", name="ref.csv", rows=24):
        viewing = Viewing.parse(light)
        lab, scaled = xyz_to_lab(viewing.xyz(CARD.spectra), viewing.white), 100 * viewing.xyz(CARD.spectra)
        values = {
            "L,a,b": lab,
            "X,Y,Z": scaled,
            "L,a,b,X,Y,Z": np.hstack([lab, scaled]),
            "Lab with the white of D50": xyz_to_lab(viewing.xyz(CARD.spectra)),
        }[space]
        lines = [f"p{n},{','.join(f'{v:.3f}' for v in row)}{extra}\n" for n, row in enumerate(values[:rows])]
        (tmp_path / name).write_text(f"{before}id,{header or space}\n{''.join(lines)}{after}")
        return tmp_path / name

    return write


CONVERTED = {
    "greys alone": ("X,Y,Z", "D65", {}),
    "blue greys in Lab": ("Lab with the white of D50", "D65", {"header": "L,a,b"}),
    "Lab beside XYZ": ("L,a,b,X,Y,Z", "D65/10", {}),
    "column names": ("L,a,b", "D65", {"header": "L*(D65),a*(D65),b*(D65)"}),
    "a letter in brackets": ("L,a,b", "C", {"header": "L*(C),a*(C),b*(C)"}),
    "columns": ("L,a,b", "F2/10", {"header": "L,a,b,Illuminant,Observer", "extra": ",F2,10"}),
    "a title": ("L,a,b", "D65/10", {"before": "Chips under D65/10\n"}),
    "a comment": ("X,Y,Z", "A", {"before": "# illuminant A\n"}),
    "a footnote": ("L,a,b", "D65", {"after": "All values are for D65\n"}),
    "the file's name": ("L,a,b", "D65", {"name": "chips_d65.csv"}),
    "the observer alone": ("L,a,b", "D50/10", {"before": "Observer: 10 degrees\n"}),
}


@pytest.mark.parametrize(("space", "light", "form"), CONVERTED.values(), ids=CONVERTED)
def test_a_known_white_is_converted_within_the_stated_error(write, space, light, form):
    reference = read_reference(write(space, light, **form))
    errors = delta_e00(reference.lab, CARD.lab)
    assert str(Viewing.parse(light)) in reference.notes[0]
    assert errors[18:].max() < 1
    assert errors.mean() < reference.reference_de00 / 2 + 0.2 < 2


@pytest.mark.parametrize("space", ["X,Y,Z", "L,a,b", "L,a,b,X,Y,Z"])
def test_d50_is_left_alone(write, space):
    reference = read_reference(write(space, "D50", before="Room at 10 °C, 2024/10/01, vitamin C\n"))
    assert (reference.reference_de00, reference.notes) == (0, ())
    assert delta_e00(reference.lab, CARD.lab).max() < 0.05


ASKED = {
    "too few grey": ("X,Y,Z", "D65", {"rows": 18}),
    "look like A": ("X,Y,Z", "A", {}),
    "names D50/2°, but": ("X,Y,Z", "D65", {"before": "For D50\n"}),
    "names D65/2°, but": ("X,Y,Z", "D50", {"before": "For D65\n"}),
    "names both": ("L,a,b", "D65", {"before": "From D50 to D65\n"}),
}


@pytest.mark.parametrize("cause", ASKED)
def test_an_unknown_white_is_asked_for(write, cause):
    space, light, form = ASKED[cause]
    path = write(space, light, **form)
    with pytest.raises(InputError, match=cause) as refusal:
        read_reference(path)
    assert refusal.value.options == ("illuminant",)
    lab = read_reference(path, illuminant=light).lab
    assert delta_e00(lab, CARD.lab[: len(lab)]).mean() < 1.5


def test_a_real_table_that_names_no_white(data_dir):
    pairs = read_pairs(data_dir / "targets/nikon-d800/chart.ti3")
    assert np.abs(pairs.lab[[name[0] == "A" for name in pairs.ids], 2]).max() < 1.5
    assert pairs.reference_de00 > 1


def test_real_references_for_d50_are_not_converted(data_dir):
    for path in [*(data_dir / "targets/references").iterdir(), data_dir / "targets/kodak-q60e3/scandmo.ti3"]:
        assert read_reference(path).reference_de00 == 0
