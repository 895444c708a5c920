import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import spectral
import tifffile

from calibration import Chips, fit_calibration, make_conversion, save_calibration
from calibration.glare import Glare
from imaging import (
    Image,
    InputError,
    Origin,
    Scale,
    delta_e00,
    illuminant_white,
    lab_converter,
    lab_to_srgb,
    read_image,
    spectra_to_lab,
    write_image,
    xyz_to_lab,
)
from imaging.interpretation import profile_to_lab
from imaging.tables import read_pairs
from leaflab.workflows.calibrate.apply import apply_calibration
from leaflab.workflows.calibrate.export import export_calibration
from leaflab.workflows.locate import locate_leaves


@pytest.fixture
def scan(calibration, tmp_path):
    pixels = np.rint(calibration.chips.rgb * 65535).astype(np.uint16).reshape(6, 8, 3)
    write_image(tmp_path / "scan.tif", Image(pixels, scale=Scale.from_dpi(300, "test")))
    return tmp_path / "scan.tif"


@pytest.fixture
def expected(calibration):
    return calibration.predict(calibration.chips.rgb.reshape(6, 8, 3))


def converted(cal, scan, **options):
    assert not apply_calibration(cal, [scan], scan.parent / "out", jobs=1, **options).failures
    return scan.parent / "out" / "scan.tif"


@pytest.mark.parametrize("to", ["lab", "srgb", "xyz"])
def test_every_colour_output_reads_back_as_the_prediction(cal, scan, expected, to):
    image = read_image(converted(cal, scan, to=to))
    assert np.median(delta_e00(lab_converter(image)(image.pixels), expected.lab)) < 0.12
    assert image.scale.dpi == pytest.approx(300)
    (failure,) = apply_calibration(cal, [image.origin.path], scan.parent / "twice", jobs=1).failures
    assert "already been calibrated" in failure.error


@pytest.mark.skipif(not shutil.which("tificc"), reason="needs Little CMS's tools")
def test_little_cms_decodes_the_lab_tiff(cal, scan, expected, tmp_path):
    command = [
        "tificc",
        "-w16",
        "-c0",
        "-i*Lab",
        "-o*sRGB",
        "-t1",
        converted(cal, scan),
        tmp_path / "cms.tif",
    ]
    subprocess.run(command, check=True, capture_output=True)
    image = read_image(tmp_path / "cms.tif")
    # tificc widens samples with a bitwise OR where a sum is meant, and scales L by 257/256.
    in_srgb = (np.abs(lab_to_srgb(expected.lab, clip=False) - 0.5) < 0.45).all(axis=-1)
    written = read_image(tmp_path / "out" / "scan.tif").pixels
    assert np.abs(lab_converter(image)(image.pixels) - written)[in_srgb].max() < 0.8


def test_the_share_of_colours_outside_the_calibration_is_reported(calibration, cal, tmp_path):
    pixels = np.empty((3000, 700, 3), np.uint16)
    pixels[:] = np.rint(np.median(calibration.chips.rgb, axis=0) * 65535)
    pixels[2250:] = (0, 65535, 0)
    write_image(tmp_path / "lurid.tif", Image(pixels))
    applied = apply_calibration(cal, [tmp_path / "lurid.tif"], tmp_path / "out", jobs=1)
    assert applied.outside == [pytest.approx(0.25, abs=0.02)]


def test_other_illuminants(cal, scan, expected):
    lab = xyz_to_lab(tifffile.imread(converted(cal, scan, to="xyz", illuminant="a")), illuminant_white("A"))
    assert delta_e00(lab, spectra_to_lab(expected.spectra, illuminant="A")).mean() < 0.12
    assert delta_e00(lab, expected.lab).mean() > 1
    with pytest.raises(InputError, match="not a CIE illuminant"):
        converted(cal, scan, illuminant="candle")


@pytest.mark.parametrize("to", ["lab", "srgb", "xyz"])
def test_colours_for_another_illuminant_are_not_measured_as_d50(cal, scan, to):
    with pytest.raises(InputError, match="converted for illuminant D65"):
        locate_leaves(read_image(converted(cal, scan, to=to, illuminant="d65")))


def test_envi_cube(cal, scan, expected):
    cube = spectral.open_image(converted(cal, scan, to="spectral").with_suffix(".hdr"))
    assert cube.bands.centers[::30] == [400, 700] and cube.metadata["file type"] == "ENVI Standard"
    assert np.abs(cube.open_memmap() - expected.spectra).mean() < 0.0015


def test_glare_is_removed_across_strips(calibration, tmp_path):
    with_glare = replace(calibration, glare=Glare(2.0, (7.0,), (0.25,)))
    save_calibration(with_glare, tmp_path / "x.cal")
    pixels = np.full((1500, 800, 3), 230, np.uint8)
    pixels[1100:1400, 300:500] = 70
    write_image(tmp_path / "scan.tif", Image(pixels))
    (failure,) = apply_calibration(
        tmp_path / "x.cal", [tmp_path / "scan.tif"], tmp_path / "out", jobs=1
    ).failures
    assert "--dpi" in failure.error

    lab = read_image(converted(tmp_path / "x.cal", tmp_path / "scan.tif", dpi=300)).pixels
    whole = with_glare.correct(Image(pixels, scale=Scale.from_dpi(300, "test")))
    assert np.abs(lab - calibration.to_lab()(whole.pixels)).max() < 0.01
    assert lab[0, 0, 0] < calibration.to_lab()(pixels[0, 0])[0] - 2


def test_a_batch_carries_on_and_destroys_nothing(cli, cal, scan, tmp_path):
    pixels = read_image(scan).pixels
    write_image(tmp_path / "grey.tif", Image(pixels, is_grey=True))
    write_image(tmp_path / "camera.tif", Image(pixels, origin=Origin(device="Nikon D800")))
    (tmp_path / "cut.tif").write_bytes(scan.read_bytes()[:-50])
    first = cli("apply", cal, tmp_path, "-o", tmp_path / "out", "--jobs", 1, exit_code=1)
    assert all(name in first.stderr for name in ("grey.tif", "camera.tif", "cut.tif"))
    assert [path.name for path in (tmp_path / "out").glob("*.tif")] == ["scan.tif"]
    assert apply_calibration(cal, [scan], tmp_path / "out", jobs=1).reused == 1
    assert apply_calibration(cal, [scan], tmp_path / "out", to="srgb", jobs=1).reused == 0

    assert "also an input" in apply_calibration(cal, [scan], tmp_path, jobs=1).failures[0].error
    assert np.array_equal(read_image(scan).pixels, pixels)


def test_colour_only_calibration_has_no_cube(calibration, scan, tmp_path):
    save_calibration(
        fit_calibration(replace(calibration.chips, spectra=None), quick=True), tmp_path / "x.cal"
    )
    with pytest.raises(InputError, match="without spectra"):
        converted(tmp_path / "x.cal", scan, to="spectral")


def test_a_network_is_applied_and_exported_as_it_predicts(calibration, scan, tmp_path):
    network, cal = fit_calibration(calibration.chips, "network", quick=True), tmp_path / "x.cal"
    save_calibration(network, cal)
    # Hue turns fastest around grey.
    pixels = np.random.default_rng(0).normal(30000, 2500, (20, 20, 3)).astype(np.uint16)
    write_image(scan, Image(pixels))
    expected = network.predict(pixels / 65535)
    export_calibration(cal, tmp_path / "x.icc")
    for lab in (
        read_image(converted(cal, scan)).pixels,
        profile_to_lab(pixels, (tmp_path / "x.icc").read_bytes()),
    ):
        assert delta_e00(lab, expected.lab).mean() < 0.2
    cube = spectral.open_image(converted(cal, scan, to="spectral").with_suffix(".hdr"))
    assert np.abs(cube.open_memmap() - expected.spectra).max() < 1e-4


def test_exported_profile_in_little_cms(cal, scan, expected, tmp_path):
    export_calibration(cal, tmp_path / "x.icc")
    lab = profile_to_lab(read_image(scan).pixels, (tmp_path / "x.icc").read_bytes())
    assert delta_e00(lab, expected.lab).mean() < 0.1


@pytest.mark.skipif(not shutil.which("xicclu"), reason="needs ArgyllCMS")
def test_exported_profile_in_argyll(cal, calibration, tmp_path):
    export_calibration(cal, tmp_path / "x.icc")
    command = ["xicclu", "-v0", "-ia", "-pl", tmp_path / "x.icc"]
    output = subprocess.run(command, input="0.3 0.4 0.2\n", capture_output=True, text=True, check=True).stdout
    assert delta_e00(np.array(output.split()[:3], float), calibration.predict([0.3, 0.4, 0.2]).lab) < 0.15


def test_leaves_in_the_shadows_of_a_linear_scan_match_predict(data_dir):
    folder, spectra = (
        data_dir / "faults/shadows",
        data_dir / "spectra/paired/epson_v850_inkjet_2871_spectra.csv",
    )
    linear = fit_calibration(Chips.from_samples(read_pairs(folder / "lin.csv", spectra, 65535)))
    pixels = read_image(folder / "p.tif").pixels
    words = make_conversion(linear, "lab", subject="leaves")(pixels)
    lab = np.dstack([words[..., :1] / 655.35, words[..., 1:].view(np.int16) / 256])
    assert delta_e00(lab, linear.predict(pixels / 65535, "leaves").lab).max() < 0.6
