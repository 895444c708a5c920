from dataclasses import replace

import pytest

import imaging
import leaflab
from imaging import InputError
from leaflab import LeafEnds, MeasureSettings
from leaflab.workflows.measure.sheet import measure_located

MM_PER_PX = 0.254


def ends_of(row):
    return [float(row[name]) for name in ("base_x", "base_y", "apex_x", "apex_y")]


def test_corrected_ends_give_the_length_and_only_their_image_is_measured_again(
    tmp_path, cli, draw_sheet, rows
):
    for name in ("a.png", "b.png"):
        draw_sheet(tmp_path / "scans" / name)
    leaflab.measure(tmp_path / "scans", tmp_path / "out", jobs=1)
    (tmp_path / "ends.csv").write_text("image;base_x;base_y;apex_x;apex_y\nb.png;115,4;110;219,3;170\n")
    result = cli("measure", tmp_path / "scans", "-o", tmp_path / "out", "--ends", tmp_path / "ends.csv")

    found, corrected = rows(tmp_path / "out" / "leaves.csv")
    assert "1 unchanged" in result.stderr
    assert (found["ends_source"], corrected["ends_source"]) == ("automatic", "user")
    assert ends_of(corrected) == [115.4, 110, 219.3, 170]
    assert float(corrected["blade_length_mm"]) == pytest.approx(120 * MM_PER_PX, rel=0.01)
    assert 'class="end base" cx="115.4" cy="110.0"' in (tmp_path / "out" / "report.html").read_text()


def test_an_unedited_copy_of_the_table_corrects_nothing(tmp_path, draw_sheet):
    sheet = draw_sheet(tmp_path / "a.png")
    first = leaflab.measure(sheet, tmp_path / "first", report=False).table
    second = leaflab.measure(sheet, tmp_path / "second", ends=first, report=False).table
    assert second.read_text() == first.read_text()
    with pytest.raises(InputError, match="Correct a copy"):
        leaflab.measure(sheet, tmp_path / "first", ends=first)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,x,y\na.png,1,2", "needs the columns"),
        ("image,base_x,base_y,apex_x\na.png,1,2,3", "needs the columns"),
        ("image,base_x,base_y\nother.png,1,2", "line 2: 'other.png' is not among"),
        ("image,base_x,base_y\na.png,80,90\na.png,1,", "line 3: column base_y has no value"),
        (
            "image,base_x,base_y,apex_x,apex_y\na.png,80,90,80,90",
            "line 2: The base and the apex are the same",
        ),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, draw_sheet, table, cause):
    (tmp_path / "ends.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        leaflab.measure(draw_sheet(tmp_path / "a.png"), tmp_path / "out", ends=tmp_path / "ends.csv")


def test_points_must_lie_on_one_leaf_once(tmp_path, draw_sheet):
    image = imaging.read_image(draw_sheet(tmp_path / "a.png"))
    with pytest.raises(InputError, match=r"No leaf lies at \(5, 250\)"):
        leaflab.measure_sheet(image, MeasureSettings(ends=[LeafEnds(base=(5, 250))]))
    with pytest.raises(InputError, match="corrected twice"):
        leaflab.measure_sheet(image, MeasureSettings(ends=[LeafEnds(base=(81, 90))] * 2))


@pytest.mark.parametrize(("flag", "is_mended_by_ends"), [("shoot", True), ("whole_frame", False)])
def test_what_is_not_one_whole_leaf_has_no_shape(tmp_path, draw_sheet, flag, is_mended_by_ends):
    sheet = leaflab.measure_sheet(draw_sheet(tmp_path / "a.png"), traits="all")
    (plain,) = sheet.leaves
    located = replace(sheet.located, leaves=(replace(plain.region, flags=(flag,)),))
    (leaf,) = measure_located(located, MeasureSettings(traits="all")).leaves
    assert (leaf.area_mm2, leaf.lab, leaf.flags) == (plain.area_mm2, plain.lab, [flag])
    assert leaf.row.keys() == plain.row.keys()
    for name in ("length_mm", "width_mm", "perimeter_mm", "solidity", "base_x", "teeth", "herbivory_percent"):
        assert leaf.row[name] is None, name

    ends = [LeafEnds(base=(plain.base_x, plain.base_y))]
    (corrected,) = measure_located(located, MeasureSettings(ends=ends)).leaves
    assert corrected.length_mm == (pytest.approx(plain.length_mm, rel=0.01) if is_mended_by_ends else None)
