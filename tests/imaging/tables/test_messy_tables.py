"""Each messy form of a table gives the clean form's values, or a message that names the cause."""

import zipfile

import numpy as np
import openpyxl
import pytest

from imaging import WAVELENGTHS, InputError, lab_to_xyz
from imaging.tables import read_pairs, read_reference, read_samples, read_spectra, read_table, source

IDS = [f"A{number}" for number in range(1, 13)]
RGB = np.random.default_rng(0).uniform(5, 250, (12, 3)).round(2)
VALUES = np.random.default_rng(1).uniform(0.03, 0.9, (12, 31)).round(4)
NM = [f"{nm:.0f}" for nm in WAVELENGTHS]


def labelled(header, labels, values):
    return [
        header,
        *([label, *(f"{value:g}" for value in row)] for label, row in zip(labels, values, strict=True)),
    ]


RGB_ROWS = labelled(["id", "R", "G", "B"], IDS, RGB)
REFERENCES = {
    "across": labelled(["id", *NM], IDS, VALUES),
    "across in percent": labelled(["Sample", *(f"{nm} nm" for nm in NM)], IDS, 100 * VALUES),
    "across, blank corner": labelled(["", *(f"R{nm}" for nm in NM)], IDS, VALUES),
    "down": labelled(["wavelength", *IDS], NM, VALUES.T),
    "down in percent, falling": labelled(["λ (nm)", *IDS], NM[::-1], 100 * VALUES.T[::-1]),
}


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


FORMS = {
    "clean": text,
    "semicolons": lambda rows: text(rows, ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "padded": lambda rows: text(rows, " , "),
    "decimal commas": lambda rows: text(rows, ";").replace(".", ","),
    "decimal commas in quotes": lambda rows: text(quoted(rows)).replace(".", ","),
    "decimal commas with tabs": lambda rows: text(rows, "\t").replace(".", ","),
    "byte-order mark": lambda rows: "\ufeff" + text(rows),
    "Unicode text": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "CRLF": lambda rows: text(rows, end="\r\n"),
    "CR": lambda rows: text(rows, end="\r"),
    "lower case": lambda rows: text(rows).lower(),
    "upper case": lambda rows: text(rows).upper(),
    "title": lambda rows: "Chips, page 2, lab B, March\nDate,2024-03-01\n\n" + text(rows),
    "units row": lambda rows: text([rows[0], ["", *["-"] * (len(rows[0]) - 1)], *rows[1:]]),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "empty rows": lambda rows: text(rows, end="\n,,,\n\n"),
    "empty margins": lambda rows: text([["", *row, ""] for row in rows]),
    "comment and footnote": lambda rows: f"# exported\n{text(rows)}Measured by the lab\n",
    "total row": lambda rows: text([*rows, ["Total", *["9999"] * (len(rows[0]) - 1)]]),
    "remarks column": lambda rows: text(
        [[*row, "fine" if index else "remarks"] for index, row in enumerate(rows)]
    ),
    "header repeated": lambda rows: text([*rows[:5], rows[0], *rows[5:]]),
    "other order": lambda rows: text([rows[0], *rows[:0:-1]]),
    "A01": lambda rows: text(rows).replace("A1,", "A01,").replace("A2,", "a 02,"),
}


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


def assert_clean(pairs):
    order = np.argsort([int(name[1:]) for name in pairs.ids])
    np.testing.assert_allclose(pairs.rgb[order], RGB / 255)
    np.testing.assert_allclose(pairs.spectra.values[order], VALUES)
    np.testing.assert_array_equal(pairs.spectra.wavelengths, WAVELENGTHS)


@pytest.mark.parametrize("layout", REFERENCES)
@pytest.mark.parametrize("form", FORMS)
def test_messy_reference(write, form, layout):
    assert_clean(read_pairs(write(text(RGB_ROWS)), write(FORMS[form](REFERENCES[layout]), "ref.csv"), 255))


@pytest.mark.parametrize("form", FORMS)
def test_messy_rgb_table(write, form):
    assert_clean(read_pairs(write(FORMS[form](RGB_ROWS)), write(text(REFERENCES["across"]), "ref.csv"), 255))


def save_workbook(path, *sheets):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the measurements"])
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in [["A title"], [], *rows]:
            sheet.append([None, *(float(cell) if cell.replace(".", "").isdigit() else cell for cell in row)])
    workbook.save(path)
    return path


@pytest.mark.parametrize("layout", REFERENCES)
def test_workbooks(tmp_path, layout):
    reference = save_workbook(tmp_path / "ref.xlsx", REFERENCES[layout])
    assert_clean(read_pairs(save_workbook(tmp_path / "rgb.xlsx", RGB_ROWS), reference, 255))


def test_workbook_with_two_tables_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="several sheets"):
        read_table(save_workbook(tmp_path / "two.xlsx", RGB_ROWS, RGB_ROWS))


def cgats(rows, keywords="", kind="CGATS.17"):
    fields, data = " ".join(rows[0]), text(rows[1:], " ")
    return f"{kind}\n{keywords}\nBEGIN_DATA_FORMAT\n{fields}\nEND_DATA_FORMAT\nBEGIN_DATA\n{data}END_DATA\n"


CGATS_RGB = [["SAMPLE_ID", "RGB_R", "RGB_G", "RGB_B"], *RGB_ROWS[1:]]
CGATS_GREY = [["SAMPLE_ID", "LAB_L", "LAB_A", "LAB_B"], ["A1", "50", "0", "0"]]
CGATS_SPECTRA = labelled(
    ["SAMPLE_ID", "SAMPLE_LOC", *(f"SPEC_{nm}" for nm in NM)],
    [f'{number} "{name}"' for number, name in enumerate(IDS, 1)],
    100 * VALUES,
)
CGATS_FORMS = {
    "clean": str,
    "comments": lambda file: file.replace("\n", ' # a "remark\n# another\n'),
    "doubled quotes": lambda file: file.replace('"', '""'),
    "wrapped lines": lambda file: file.replace(" ", "\n"),
    "CR and tabs": lambda file: file.replace("\n", "\t\t\r").replace(" ", "\t"),
    "decimal commas": lambda file: file.replace(".", ","),
    "lower case": str.lower,
}


@pytest.mark.parametrize("form", CGATS_FORMS)
def test_messy_cgats(write, form):
    table, reference = (
        CGATS_FORMS[form](cgats(rows, 'CREATED "May 2020"')) for rows in (CGATS_RGB, CGATS_SPECTRA)
    )
    assert_clean(read_pairs(write(table), write(reference, "ref.cie")))


@pytest.mark.parametrize("delimiter", ["\t", ", ", ";"])
def test_spaces_in_ids_do_not_split_them(write, delimiter):
    assert read_table(write(text(RGB_ROWS, delimiter).replace("A", "chip "))).ids()[0] == "chip 1"


def test_b_of_rgb_and_b_of_lab_are_kept_apart(write):
    samples = read_pairs(write("ID,L*,A*,B*,R,G,B\nx,50,-3,20,10,20,30\n"), rgb_max=100)
    assert (samples.rgb.tolist(), samples.lab.tolist()) == ([[0.1, 0.2, 0.3]], [[50, -3, 20]])
    with pytest.raises(InputError, match="no spectra, Lab or XYZ"):
        read_pairs(write("id,R,G,B,L,a\nx,10,20,30,50,-3\n"), rgb_max=100)


@pytest.mark.parametrize("white_y", [1, 100])
def test_xyz_on_either_scale(write, white_y):
    lab = np.array([[80.0, 10, -5], [30, -20, 15]])
    file = write(text(labelled(["id", "X", "Y", "Z"], "ab", white_y * lab_to_xyz(lab))))
    np.testing.assert_allclose(read_reference(file, illuminant="D50").lab, lab, atol=1e-3)


def test_thousands_are_read_where_the_table_shows_its_decimal_mark(write):
    assert read_table(write('id,R,G\na,"12,345.5","1,000"\n')).numbers([1, 2]).tolist() == [[12345.5, 1000]]
    assert read_table(write("id;R;G\na;12.345,5;1.000\n")).numbers([1, 2]).tolist() == [[12345.5, 1000]]


def test_numbered_samples_down_are_not_taken_for_wavelengths(write):
    spectra = read_spectra(write(text(labelled(["nm", "401", "402"], NM, VALUES[:2].T))))
    assert spectra.ids == ("401", "402")
    np.testing.assert_allclose(spectra.values, VALUES[:2])


def test_rgb_scale_comes_from_the_option_then_the_format_then_the_default(write):
    dark = [CGATS_RGB[0], ["a", "10", "20", "50"]]
    assert read_samples(write(cgats(dark, kind="CTI3")), default_rgb_max=255).rgb_max == 100
    assert read_samples(write(text(dark)), default_rgb_max=255).rgb_max == 255
    assert read_samples(write(text(dark)), 1023, default_rgb_max=255).rgb_max == 1023


PRIMARIES = labelled(["id", "R", "G", "B"], IDS[:8], 255 * np.array(list(np.ndindex(2, 2, 2))))
REFUSED_TABLES = [
    ("", 255, "is empty"),
    ("id,R,G,B\n", 255, "no rows"),
    (text(RGB_ROWS).encode("cp037"), 255, "encoding"),
    ("id,R,G,B\nblé,1,2,30\n".encode("latin-1"), 255, "line 2.*not UTF-8"),
    (text(RGB_ROWS[1:]), 255, "no R, G and B"),
    (text(RGB_ROWS), None, "which RGB value is full scale"),
    (text(RGB_ROWS), 100, "outside the RGB scale"),
    (text(RGB_ROWS), 65535, "too dark for a full scale"),
    (
        "id;R;G;B\na;12.345;900;3.456\nb;2.345;40.100;3.456\nc;9.345;1.900;3.456\n",
        65535,
        "thousands separators",
    ),
    (text(RGB_ROWS), float("nan"), "positive number"),
    (text(RGB_ROWS) + "B1,4,x,6\n", 255, "line 14: 'x' in column G"),
    (text(RGB_ROWS) + "B1,4,,6\n", 255, "line 14: column G has no value"),
    (text(RGB_ROWS) + ",4,5,6\n", 255, "line 14: the row has no id"),
    (text(RGB_ROWS) + "B1,4,5,5,6\n", 255, "line 14: it has 5 cells"),
    ('id,R,G,B\na,"12,345","1,000",900\n', 65535, "decimals or thousands"),
    (cgats(CGATS_RGB).removesuffix("END_DATA\n"), 255, "incomplete"),
    (cgats(CGATS_RGB, "NUMBER_OF_SETS 13"), 255, "NUMBER_OF_SETS is 13"),
    (cgats(CGATS_RGB, 'DEVICE_CLASS "OUTPUT"'), 255, "printer"),
    (cgats(CGATS_RGB, 'ORIGINATOR "i1Profiler - X-Rite, Inc."'), 255, "printer"),
    (text(PRIMARIES), 255, "printer"),
    (text(RGB_ROWS).replace("A", "Z"), 255, "Only 0 ids"),
]


@pytest.mark.parametrize(
    ("content", "rgb_max", "cause"), REFUSED_TABLES, ids=[row[2] for row in REFUSED_TABLES]
)
def test_refused_rgb_tables(write, content, rgb_max, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write(content), write(text(REFERENCES["across"]), "ref.csv"), rgb_max)


REFUSED_REFERENCES = [
    (text(RGB_ROWS), "no spectra, Lab or XYZ"),
    (text([*REFERENCES["across"], ["a01", *NM]]), "seem to be in percent"),
    (text([*REFERENCES["across"], ["a01", *["0.5"] * 31]]), "more than one row for A1"),
    (text([row[:20] for row in REFERENCES["across"]]), "400-580 nm"),
    (text(REFERENCES["across"]).replace(",550,", ",540,"), "540 nm twice"),
    (text(REFERENCES["across"]).replace(",550,", ",,"), "column 17 lies among"),
    (text(labelled(["id", "39O", *NM], IDS, VALUES[:, [0, *range(31)]])), "column 2 lies among"),
    (text(labelled(["id", *NM, "NaN"], IDS, VALUES[:, [*range(31), 30]])), "column 33 lies among"),
    (text(labelled(["id", *NM], IDS, 40_000 * VALUES)), "raw counts"),
    (text(labelled(["id", *NM], IDS, 1.5 + VALUES)), "percent or fractions"),
    (text(labelled(["nm", "Absorbance"], NM, VALUES[:1].T)), "absorbance"),
    ("Spectral irradiance\n" + text(REFERENCES["down"]), "irradiance"),
    (cgats(CGATS_SPECTRA, 'MEAS_TYPE "EMISSION"'), "emitted light"),
    (cgats(CGATS_GREY, 'ILLUMINANT_WHITE_POINT_XYZ "0.91 1.0 1.089"'), "no CIE illuminant"),
    ("id,L,a,b\nA1,500,0,0\n", "impossible for a surface"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED_REFERENCES, ids=[row[1] for row in REFUSED_REFERENCES])
def test_refused_references(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write(text(RGB_ROWS)), write(content, "ref.csv"), 255)


@pytest.mark.parametrize("white", ["0.964203 1.0 0.824905", "96.42 100 82.52"])
def test_a_stated_white_of_d50_is_accepted(write, white):
    reference = read_reference(write(cgats(CGATS_GREY, f'ILLUMINANT_WHITE_POINT_XYZ "{white}"')))
    assert reference.lab.tolist() == [[50, 0, 0]]


def test_pure_primaries_may_be_predicted(write):
    assert len(read_samples(write(text(PRIMARIES)), 255)) == 8


def test_samples_without_a_reference_are_named(write):
    pairs = read_pairs(write(text(RGB_ROWS)), write(text(REFERENCES["across"][:-1]), "ref.csv"), 255)
    assert pairs.ids == tuple(IDS[:-1])
    assert "A12" in pairs.notes[0]


def test_limits(write, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="500,000 rows"):
        read_table(write("1,2\n" * (source.MAX_ROWS + 1)))
    with pytest.raises(InputError, match="10,000,000 cells"):
        read_table(write(("1," * 500 + "1\n") * 20_001))
    with pytest.raises(InputError, match="1,000,000 characters"):
        read_table(write("1," * source.MAX_LINE_LENGTH))
    with pytest.raises(InputError, match="XML tags"):
        read_reference(write("<CxF>" + "<a/>" * 2_000_000))
    with pytest.raises(InputError, match="20,000 wavelengths"):
        read_reference(write("".join(f"{400 + step / 50},0.5\n" for step in range(20_001))))
    monkeypatch.setattr(source, "MAX_BYTES", 10**6)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(write("1" * (10**6 + 1)))
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (10**6 + 1))
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(tmp_path / "large.xlsx")
