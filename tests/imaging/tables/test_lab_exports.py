"""Files from field spectroradiometers, colour meters and ImageJ."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import InputError
from imaging.tables import read_pairs, read_reference, read_samples, read_spectra

NM = np.arange(400.0, 701, 5)
LEAF = 0.05 + 0.1 * np.exp(-(((NM - 550) / 40) ** 2))
DARK, WHITE = np.full(len(NM), 100.0), 2100 + NM
TARGET = DARK + LEAF * (WHITE - DARK)


def lines(*columns, delimiter="\t"):
    return "".join(
        delimiter.join(f"{value:.7g}" for value in row) + "\n" for row in zip(*columns, strict=True)
    )


def asd(version=b"as8", quantity=0, has_white=-1, flags=0):
    header = bytearray(version.ljust(484, b"\0"))
    struct.pack_into("<B4xffB4xH", header, 186, quantity, 400, 5, 2, len(NM))
    header[422] = flags
    if version == b"ASD":
        return bytes(header) + LEAF.tobytes()
    white_header = struct.pack("<hddH", has_white, 0, 0, 4) + b"tile"
    return bytes(header) + (LEAF * WHITE).tobytes() + white_header + WHITE.tobytes()


def avasoft_7(readings=(TARGET, WHITE, DARK)):
    header = np.zeros(100)
    header[[0, 74, 75, 79, 80]] = 70, 350, 5, 10, 9 + len(NM)
    return np.concatenate([header, np.column_stack(readings).ravel(), [10, 1, 0]]).astype("<f4").tobytes()


def avasoft_8(mode=4):
    """Two spectrometers whose ranges overlap."""
    blocks = []
    for part in (slice(0, 34), slice(30, None)):
        data = np.array([NM, TARGET, DARK, WHITE], "<f4")[:, part]
        header = struct.pack("<IBB2x75xHH", 322 + data.nbytes, len(blocks), mode, 0, data.shape[1] - 1)
        blocks.append(header.ljust(322, b"\0") + data.tobytes() + bytes(10))
    return b"AVS82\x02" + b"".join(blocks)


def sed(names="Norm. DN (Ref.)\tNorm. DN (Target)\tReflect. %", columns=(WHITE / 1e4, LEAF / 4, 100 * LEAF)):
    return f"Version: 2.2\nChannels: {len(NM)}\nColumns [4]:\nData:\nWvl\t{names}\n" + lines(NM, *columns)


def sig():
    """The second detector starts 20 nm before the first ends, and each is wrong at its far end."""
    first, second = 100 * LEAF[:35], 100 * LEAF[30:]
    first[-2:], second[:2] = 90, 90
    nm = np.concatenate([NM[:35], NM[30:]])
    body = lines(nm, nm, nm, np.concatenate([first, second]), delimiter="  ")
    return f"/*** Spectra Vista SIG Data ***/\nunits= Radiance, Radiance\ndata= \n{body}"


FORMATS = {
    "ASD 8": asd(),
    "ASD 1": asd(b"ASD", quantity=1),
    "AvaSoft 7": avasoft_7(),
    "AvaSoft 8": avasoft_8(),
    "sed": sed(),
    "sed of fractions": sed("Rad. (Ref.)\tRad. (Target)\tReflect. [1.0]", (WHITE, TARGET, LEAF)),
    "sed without its header": sed().partition("Data:\n")[2],
    "sig": sig(),
    "micrometres": "Wavelength (µm)\tReflectance\n" + lines(NM / 1000, LEAF),
    "from 140 nm": "wl\tReflectance\n140\t900\n" + lines(NM, 100 * LEAF),
}


@pytest.fixture
def write(tmp_path):
    def write(content, name="leaf.dat"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_one_reflectance(write, content):
    spectra = read_spectra(write(content))
    assert spectra.ids == ("leaf",)
    np.testing.assert_allclose(spectra.wavelengths, NM)
    np.testing.assert_allclose(spectra.values, [LEAF], atol=1e-5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (asd(has_white=0), "raw counts"),
        (asd(quantity=4), "irradiance"),
        (asd()[:900], "not a readable ASD file"),
        (avasoft_7([TARGET]), "raw counts"),
        (avasoft_8(mode=5), "irradiance"),
        (sed("Norm. DN (Ref.)\tNorm. DN (Target)", (LEAF, LEAF)), "raw counts"),
        (sed("Rad. (Ref.)\tRad. (Target)", (LEAF, LEAF)).partition("Data:\n")[2], "radiance"),
        (sed()[:-200].rpartition("\n")[0], "incomplete"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_other_quantities_and_cut_files_are_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_spectra(write(content))


def test_a_saturated_asd_reading_is_reported(write):
    assert "saturated" in read_reference(write(asd(flags=1))).notes[0]


@given(content=st.sampled_from(list(FORMATS.values())), at=st.integers(0, 999), patch=st.binary(max_size=6))
def test_damage_is_refused_or_gives_finite_values(tmp_path_factory, content, at, patch):
    whole = content.encode() if isinstance(content, str) else content
    path = tmp_path_factory.getbasetemp() / "damaged.dat"
    path.write_bytes(whole[:at] + patch + (whole[at + len(patch) :] if patch else b""))
    with suppress(InputError):
        assert np.isfinite(read_spectra(path).values).all()


def long_rows(pattern):
    points = [
        (name, nm, k * value) for name, k in (("7", 1), ("b", 2)) for nm, value in zip(NM, LEAF, strict=True)
    ]
    return [pattern.format(name=name, nm=nm, value=value) for name, nm, value in points]


TWO_SPECTRA = {
    "long": "id,wavelength,reflectance\n" + "".join(long_rows("{name},{nm},{value}\n")),
    "long, by wavelength": "nm,plot,leaf,value\n".replace("plot,leaf", "leaf,plot")
    + "".join(sorted(long_rows("{nm},{name},3,{value}\n"))),
    "pairs": "Wavelength (nm)\t7\tWavelength (nm).1\tb\n" + lines(NM, LEAF, NM, 2 * LEAF),
    "pairs under titles": "7\t\tb\t\nnm\t%R\tnm\t%R\n"
    + lines(NM, 100 * LEAF, NM, 200 * LEAF)
    + "705\t5\t\t\n",
}


@pytest.mark.parametrize("content", TWO_SPECTRA.values(), ids=TWO_SPECTRA)
def test_long_and_paired_columns(write, content):
    spectra = read_spectra(write(content))
    assert spectra.ids == ("7", "b")
    np.testing.assert_allclose(spectra.resample(NM).values, [LEAF, 2 * LEAF], atol=1e-5)


def test_sci_and_sce_rows_are_told_apart(write):
    bands = ",".join(f"{nm:.0f}nm" for nm in NM)
    rows = [
        f"{number},{name},{mode},------,{lines(*100 * (LEAF[:, None] + gloss), delimiter=',')}"
        for number, name, mode, gloss in (("1", "oak", "SCI", 0.04), ("2", "", "SCE", 0))
    ]
    path = write(f"No.,Data Name,Group Traits,395nm,{bands}\n{''.join(rows)}")
    assert read_spectra(path).ids == ("oak SCI", "oak SCE")
    reference = read_reference(path)
    assert reference.ids == ("oak",)
    np.testing.assert_allclose(reference.spectra.values, [LEAF], atol=1e-5)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (" ,Label,R,G,B\n1,a,50,80,40\n2,b,60,90,50\n3,Mean,55,85,45\n4,SD,7.071,7.071,7.071\n", "a b"),
        (" ,Label,R,G,B\n1,x.tif,50,80,40\n2,x.tif,60,90,50\n", "1 2"),
        ("Index,User Color Name,Original Color Name,R,G,B\n1,,a,50,80,40\n2,,b,60,90,50\n", "a b"),
        ("id,R,G,B\nLow,50,80,40\nHigh,60,90,50\nAverage,70,90,20\n", "Low High Average"),
        ("id,R,G,B\nLow,50,80,40\nHigh,61,90,50\nAverage,56,85,45\n", "Low High"),
    ],
)
def test_ids_and_summary_rows(write, content, ids):
    assert read_samples(write(content), 255).ids == tuple(ids.split())


@pytest.mark.parametrize(
    ("name", "at_550"),
    [
        ("instruments/counts_and_reflectance.sed", [0.1242]),
        ("instruments/radiance.sed", [0.1209]),
        ("instruments/leaf.sig", [0.0849]),
        ("instruments/soil.asd", [0.254]),
        ("instruments/avantes.TRM", [0.1724]),
        ("instruments/avantes.csv", [0.0456, 0.0579]),
        ("instruments/CRAIC.spc", [0.0635]),
        ("tables/pairs.txt", [0.170, 0.293]),
        ("tables/long.csv", [0.21, 0.41]),
    ],
)
def test_real_files(data_dir, name, at_550):
    spectra = read_spectra(data_dir / "faults" / name)
    assert [np.interp(550, spectra.wavelengths, row) for row in spectra.values] == pytest.approx(
        at_550, abs=3e-4
    )


@pytest.mark.parametrize("name", ["konica_one.csv", "konica_pair.csv", "nix.csv"])
def test_colour_meters_exports_join_by_their_own_ids(data_dir, name):
    pairs = read_pairs(data_dir / "faults/tables/rgb.csv", data_dir / "faults/tables" / name, 255)
    assert pairs.ids == tuple(f"C{number:02}" for number in range(1, 25))
    assert pairs.spectra.resample().values[0, 15] == pytest.approx(0.084)


def test_saved_rgb_tables(data_dir):
    def ids(name):
        return read_samples(data_dir / "faults/tables" / name, 255).ids

    assert (ids("imagej.csv"), len(ids("mean_id.csv")), len(ids("unicode_text.txt"))) == (("a", "b"), 3, 7)
