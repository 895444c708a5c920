import io
import struct
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imaging import InputError
from imaging.tables import read_reference, read_samples, read_spectra, read_spectrum_file

NM = np.arange(400, 701, 20)
PERCENT = np.array([10, 12, 14, 16, 18, 18, 18, 30, 29, 28, 40, 55, 55, 54, 60, 61])


def points(pattern, values=PERCENT):
    return "".join(pattern.format(nm, value) + "\n" for nm, value in zip(NM, values, strict=True))


def ocean(header="Reference Spectrum Present: Yes", body=None):
    body = body or points("{:.2f}\t{:.3f}")
    return f"SpectraSuite Data File\n{header}\nNumber of Pixels: 16\n>>>>>Begin<<<<<\n{body}>>>>>End<<<<<\n"


def jcamp(data, y_units="REFLECTANCE"):
    labels = (
        f"##XUNITS=NANOMETERS\n##YUNITS={y_units}\n##YFACTOR=0.01\n##FIRSTX=400\n##LASTX=700\n##NPOINTS=16"
    )
    return f"##TITLE=leaf $$ a remark\n{labels}\n{data}\n##END=\n"


def spc(y_type=129):
    header = struct.pack("<BBBbIddIBB", 0, 0x4B, 0, -128, 16, 400, 700, 1, 3, y_type).ljust(512, b"\0")
    return header + b"\0\x80".ljust(32, b"\0") + (PERCENT / 100).astype("<f4").tobytes()


def procspec(mode="Reflection"):
    arrays = "".join(
        f"<{tag}>{''.join(f'<double>{value}</double>' for value in values)}</{tag}>"
        for tag, values in (("channelWavelengths", NM), ("processedPixels", PERCENT))
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        member = zipfile.ZipInfo("ps_1.xml")
        archive.writestr(member, f"<a>\x01{arrays}<clazz>coreprocessors.{mode}CoreProcessor</clazz></a>")
    return buffer.getvalue()


CXF = f"""<CxF xmlns="http://colorexchangeformat.com/CxF3-core"><Object Name="leaf">
<ReflectanceSpectrum ColorSpecification="s">{" ".join(map(str, PERCENT / 100))}</ReflectanceSpectrum></Object>
<ColorSpecification Id="s"><WavelengthRange StartWL="400" Increment="20"/></ColorSpecification></CxF>"""
COMPRESSED = "##XYDATA=(X++(Y..Y))\n400A0KV%T\n520A8J2jT\n580B8J2J5%jOJ"
FILES = {
    "plain": points("{} {}"),
    "percent signs": "nm,R\n" + points("{},{}%"),
    "Ocean Optics": ocean(),
    "Ocean Optics, decimal commas": ocean().replace(".", ","),
    "Jaz counts": ocean(body="W\tD\tR\tS\n" + points("{}\t500\t10500\t{}", 500 + 100 * PERCENT)),
    "Avantes": "Time: 6 ms\nWave ;Dark ;Ref ;Sample ;Reflectance\n[nm];[counts];[counts];[counts];[%]\n"
    + points("{};1;2;3;{}"),
    "JCAMP pairs": jcamp("##XYPOINTS=(XY..XY)\n" + points("{},{}")),
    "JCAMP decimal commas": jcamp("##XYPOINTS=(XY..XY)\n" + points("{},00, {},00")),
    "JCAMP even": jcamp("##XYDATA=(X++(Y..Y))\n400 " + " ".join(map(str, PERCENT))),
    "JCAMP compressed": jcamp(COMPRESSED),
    "SPC": spc(),
    "ProcSpec": procspec(),
    "CxF": CXF,
    "CGATS": "CTI3\nBEGIN_DATA_FORMAT\nSAMPLE_ID RGB_R RGB_G RGB_B "
    + points("SPEC_{}")
    + 'END_DATA_FORMAT\nBEGIN_DATA\n"leaf" 10 20 30 '
    + points("{1}")
    + "END_DATA\n",
}
REFUSED = [
    (ocean("Reference Spectrum Present: No"), "without a white reference"),
    (ocean("Oscuro: Sí\nLa Referencia: No"), "without a white reference"),
    (ocean(body=points("{}\t{}", 900 * PERCENT)), "raw counts"),
    (ocean(body=points("{}\t{}", PERCENT / 50)), "may be absorbance"),
    (ocean()[:-60], "incomplete"),
    (jcamp(COMPRESSED, "ABSORBANCE"), "absorbance"),
    (jcamp(COMPRESSED, "ARBITRARY UNITS"), "not reflectance"),
    (jcamp(COMPRESSED).replace("NANOMETERS", "1/CM"), "wavelengths in nm"),
    (jcamp(COMPRESSED.replace("520A8", "520A9")), "check value"),
    (jcamp(COMPRESSED + "s99999999999"), "more than 20,000 points"),
    (spc(y_type=2), "absorbance"),
    (spc(y_type=4), "raw counts"),
    (spc()[:-9], "not a readable SPC"),
    (procspec("Absorbance"), "absorbance"),
    (procspec("Scope"), "raw counts"),
    (procspec()[:-30], "not a readable zip"),
    (CXF[:-9], "not a readable CxF3"),
    ("<!DOCTYPE CxF>" + CXF, "DOCTYPE"),
]


def saved(folder, content, name="leaf.dat"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_fractions(tmp_path, name):
    spectra = read_spectra(saved(tmp_path, FILES[name]))
    assert spectra.ids == ("leaf",)
    np.testing.assert_allclose(spectra.wavelengths, NM)
    np.testing.assert_allclose(spectra.values[0], PERCENT / 100, atol=1e-6)


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_what_is_not_reflectance_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_spectra(saved(tmp_path, content))


@pytest.mark.parametrize("value_type", ["<f4", "<i4", "<i2"])
@pytest.mark.parametrize(("layout", "count"), [(0, 1), (0x80, 1), (0x04, 3), (0x84, 3), (0xC4, 3)])
def test_every_spc_layout_reads_as_in_spc_io(tmp_path, layout, count, value_type):
    spc_io = pytest.importorskip("spc_io")
    kind, has_own_axes = np.dtype(value_type), layout & 0x40
    exponent, full_scale = (-128, 1) if kind.kind == "f" else (1, 2 ** (8 * kind.itemsize - 1))
    fields = (
        layout | (kind.itemsize == 2),
        0x4B,
        0,
        exponent,
        0 if has_own_axes else 16,
        400,
        700,
        count,
        3,
        129,
    )
    axis = NM.astype("<f4").tobytes()
    content = struct.pack("<BBBbIddIBB", *fields).ljust(512, b"\0") + (axis if layout & 0xC0 == 0x80 else b"")
    truth = np.array([PERCENT / (100 + 20 * number) for number in range(count)])
    for number, values in enumerate(truth):
        content += struct.pack("<xbH12xI12x", exponent, number, 16 if has_own_axes else 0)
        content += (axis if has_own_axes else b"") + (values * full_scale).astype(kind).tobytes()
    ours = read_spectra(saved(tmp_path, content))
    assert ours.wavelengths == pytest.approx(NM) and ours.values == pytest.approx(truth, abs=1e-4)
    theirs = spc_io.SPC.from_bytes_io(io.BytesIO(content))
    assert ours.values == pytest.approx(np.array([spectrum.yarray for spectrum in theirs]))


def test_a_stated_unit_settles_a_deep_black(tmp_path):
    spectra, _ = read_spectrum_file(saved(tmp_path, ocean(body=points("{}\t{}", PERCENT / 50))), "percent")
    np.testing.assert_allclose(spectra.values[0], PERCENT / 5000)


def test_a_folder_of_readings_is_a_reference(tmp_path):
    saved(tmp_path, ocean(), "A1.txt")
    saved(tmp_path, spc(), "A2.spc")
    reference = read_reference(tmp_path)
    assert reference.ids == ("A1", "A2")
    np.testing.assert_allclose(*reference.lab, atol=1e-4)


DAMAGE = st.binary(max_size=4) | st.sampled_from(
    [
        b"\n",
        b'"',
        b",",
        b"\t",
        b";",
        b"#",
        b"%",
        b"-",
        b"e999",
        b"nan",
        b"9" * 30,
        b"\xff\xff\xff\x7f",
        b"##",
        b">>>>>",
    ]
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), DAMAGE), min_size=1, max_size=4))
def test_damaged_files_are_read_or_refused(tmp_path_factory, name, edits):
    content = bytearray(FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode())
    for position, length, damage in edits:
        start = position * len(content) // 1000
        content[start : start + length] = damage
    path = saved(tmp_path_factory.getbasetemp(), bytes(content))
    with suppress(InputError):
        assert np.isfinite(read_reference(path).lab).all()
    with suppress(InputError):
        assert np.isfinite(read_samples(path, 100).rgb).all()


REAL_FILES = {
    "ocean-optics/OOusb4000.txt": (1, 3648, 549.99, 0.08775),
    "ocean-optics/FMNH6834.00000001.Master.Transmission": (1, 3648, 549.98, 0.21804),
    "ocean-optics/OceanView.txt": (1, 2389, 550.03, 0.053617),
    "ocean-optics/OO_comma.txt": (1, 2048, 549.95, 0.10497),
    "ocean-optics/OceanView_nonEN.txt": (1, 2048, 549.95, 0.3556),
    "ocean-optics/jazspec.jaz": (1, 2048, 550.054, 0.2925412),
    "ocean-optics/OceanOptics_period.jdx": (1, 3648, 550.02, 1.0614382),
    "ocean-optics/OceanOptics.spc": (1, 3648, 553.58, 1.224935),
    "ocean-optics/OceanOptics_Linux.ProcSpec": (1, 3648, 550.02, 1.25197),
    "ocean-optics/OceanOptics_badencode.ProcSpec": (1, 2048, 550.04, 0.274468),
    "ocean-optics/BB_PF21_4.ProcSpec": (1, 3648, 550.02, 0.186572),
    "ocean-optics/BB_PF21_4.txt": (1, 3648, 550.02, 0.18657),
    "other/avantes_export.ttt": (1, 401, 550, 0.099329),
    "other/avasoft8.txt": (1, 401, 550, 0.0813884),
    "other/CRAIC_export.txt": (1, 3761, 550.1, 0.063496),
    "other/spec.csv": (1, 1994, 550.02, 0.13059),
    "cgats-cxf/experiment1-6x6_M2.txt": (680, 36, 380, 0.0099),
    "cgats-cxf/experiment1-6x6.mxf": (1360, 36, 380, 0.010097),
    "cgats-cxf/sample.cxf": (144, 31, 380, 0.0179408),
    "../targets/references/R250715.cie": (864, 41, 380, 0.0258674),
    "../targets/references/cc24_ref.cie": (24, 71, 380, 0.05475),
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_exports(data_dir, name):
    count, bands, nm, value = REAL_FILES[name]
    spectra = read_spectra(data_dir / "spectrometer-files" / name)
    assert spectra.values.shape == (count, bands)
    assert spectra.values[0, np.abs(spectra.wavelengths - nm).argmin()] == pytest.approx(value, abs=2e-6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ocean-optics/irrad.JazIrrad", "irradiance"),
        ("ocean-optics/oo-spectrum-comma.SSIrrad", "irradiance"),
        ("ocean-optics/light_MAYP112785.txt", "raw counts"),
        ("ocean-optics/dark_MAYP112785.txt", "raw counts"),
        ("other/toluene.jdx", "absorbance"),
    ],
)
def test_real_files_of_other_quantities_under_any_name(data_dir, tmp_path, name, cause):
    with pytest.raises(InputError, match=f"dat: .*{cause}"):
        read_spectra(saved(tmp_path, (data_dir / "spectrometer-files" / name).read_bytes()))


@pytest.mark.parametrize(
    ("name", "count", "first_lab"),
    [
        ("references/R160727.it8", 288, (19.90, 11.53, 3.89)),
        ("references/R160727WhiteBacking.it8", 288, (20.16, 11.77, 4.05)),
        ("references/R230122W.txt", 288, (19.91, 11.97, 2.74)),
        ("references/R250715.cie", 864, (24.14, 11.14, 4.22)),
        ("references/0579.txt", 528, (90.19, 0.57, -1.07)),
        ("kodak-q60e3/e3199608.TXT", 264, (12.04, 10.27, 1.90)),
        ("epson-v850-2871/scanner3pgcg_M2.txt", 2871, (5.45, 9.07, -9.36)),
        ("../spectrometer-files/cgats-cxf/sample.cxf", 144, (17.64, 1.08, 0.33)),
    ],
)
def test_real_references(data_dir, name, count, first_lab):
    reference = read_reference(data_dir / "targets" / name)
    assert len(reference) == count
    np.testing.assert_allclose(reference.lab[0], first_lab, atol=0.1)


def test_cxf_and_cgats_of_one_chart_agree_and_neither_gives_scanner_rgb(data_dir):
    files = sorted((data_dir / "spectrometer-files/cgats-cxf").glob("experiment1*"))
    as_cxf, as_cgats = map(read_reference, files)
    assert as_cxf.ids == as_cgats.ids
    np.testing.assert_allclose(as_cxf.spectra.values, as_cgats.spectra.values, atol=1e-4)
    for file in files:
        with pytest.raises(InputError, match="printer"):
            read_samples(file, 255)
