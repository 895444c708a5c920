import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration import fit_calibration, load_calibration, save_calibration
from calibration.glare import Glare
from calibration.storage import VERSION
from imaging import InputError, read_archive, write_archive

FIXTURE = Path(__file__).parents[2] / "fixtures" / "calibration-v1.cal"


@pytest.mark.parametrize("model", ["default", "network"])
def test_round_trip(chips, others, tmp_path, model):
    glare = Glare(2.0, (7.0,), (0.2,))
    calibration = fit_calibration(chips, model, device="A", settings={"raw": True, "gamma": 2}, glare=glare)
    save_calibration(calibration, tmp_path / "x.cal")
    loaded = load_calibration(tmp_path / "x.cal")
    assert (loaded.model_name, loaded.device, loaded.settings) == (model, "A", calibration.settings)
    assert (loaded.glare, loaded.chips.ids) == (glare, chips.ids)
    assert np.array_equal(loaded.chips.spectra.values, chips.spectra.values)
    for name, values in vars(calibration.predict(others.rgb, "leaves")).items():
        assert getattr(loaded.predict(others.rgb, "leaves"), name) == pytest.approx(values)


def test_version_1_opens_and_predicts_with_numpy_alone():
    script = (
        "import sys; from calibration import load_calibration;"
        f"c = load_calibration({str(FIXTURE)!r}); p = c.predict([0.3, 0.4, 0.2], 'leaves');"
        "assert not {'scipy', 'sklearn', 'colour', 'numba'} & sys.modules.keys();"
        "print(*p.lab, p.de00_p90, c.chlorophyll(p.spectra))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert list(map(float, output.split())) == pytest.approx(
        [49.247, -21.146, 36.711, 0.895, 26.143], abs=0.01
    )


def test_version_2_opens():
    calibration = load_calibration(FIXTURE.with_name("calibration-v2.cal"))
    white, black = (calibration.predict([0.3, 0.4, 0.2], "leaves", backing) for backing in ("white", "black"))
    figures = [*white.lab, white.de00_p90, *black.lab, black.de00_p90, calibration.chlorophyll(black.spectra)]
    assert figures == pytest.approx(
        [49.502, -21.083, 37.293, 1.748, 48.711, -20.867, 36.182, 0.885, 25.103], abs=0.01
    )


def test_newer_foreign_and_missing_files_are_refused(tmp_path):
    write_archive(tmp_path / "new.cal", "calibration", VERSION + 1, {}, {})
    (tmp_path / "argyll.cal").write_text("CAL\n")
    for name, cause in (("new", "newer"), ("argyll", "not a leaflab calibration"), ("none", "No such file")):
        with pytest.raises(InputError, match=cause):
            load_calibration(tmp_path / f"{name}.cal")


@given(data=st.data())
def test_damage_is_refused_or_harmless(tmp_path_factory, data):
    manifest, arrays = read_archive(FIXTURE, "calibration", 1)
    if data.draw(st.booleans()):
        name = data.draw(st.sampled_from(sorted(arrays)))
        damages = [arrays[name][:-1], arrays[name].ravel(), arrays[name] * np.nan, np.array(["x"])]
        arrays[name] = damages[data.draw(st.integers(0, 3))]
    else:
        holder, key = manifest, data.draw(st.sampled_from(sorted(manifest.keys() - {"format", "version"})))
        while isinstance(holder[key], dict) and holder[key] and data.draw(st.booleans()):
            holder, key = holder[key], data.draw(st.sampled_from(sorted(holder[key])))
        holder[key] = data.draw(st.sampled_from([None, -1.0, 0.0, "x", [], {}]))
    path = tmp_path_factory.getbasetemp() / "damaged.cal"
    write_archive(path, "calibration", 1, manifest, arrays)
    try:
        calibration = load_calibration(path)
    except InputError as error:
        assert "damaged.cal" in str(error)
    else:
        assert np.isfinite(calibration.predict([0.3, 0.4, 0.2], "leaves").lab).all()
        assert calibration.rgb_max > 0 and np.isfinite(calibration.validation.mean)
