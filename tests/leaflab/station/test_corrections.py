"""Correcting a sheet through the API."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from imaging import Image, write_image
from leaflab.service.tasks import measuring
from leaflab.service.tasks.masks import regions_by_number
from leaflab.workflows.measure import MeasureSettings
from leaflab.workspace import Capture, Measurement, Workspace
from tests.station_rig.contents import keep
from tests.station_rig.scenes import OVALS, TAPE
from tests.station_rig.service import column


def numbers(detail):
    return column(detail, "leaf")


def test_leaves_keep_their_numbers_through_undo_and_redo(service, ovals):
    first = service.measure(ovals())
    sheet = service.edit(service.edit(first, action="remove", leaf=5), action="remove", leaf=2)
    x, y = OVALS[0]
    split = service.edit(sheet, action="split", points=[[x - 30, y - 60], [x - 30, y + 60]])
    assert numbers(split) == [1, 3, 4, 6] and column(split, "area_px")[0] > column(split, "area_px")[-1]

    steps = [
        sheet := service.edit(sheet if at else split, action=action)
        for at, action in enumerate(["undo"] * 2 + ["redo"] * 2)
    ]
    assert [numbers(step) for step in steps] == [[1, 3, 4], [1, 2, 3, 4], [1, 3, 4], [1, 3, 4, 6]]
    assert (
        sheet["measurement"]["leaves"] == split["measurement"]["leaves"] and not sheet["measurement"]["redo"]
    )

    sheet = service.edit(sheet, action="take_back", point=OVALS[1])
    assert numbers(sheet)[-1] == 7 and column(sheet, "area_px")[-1] == column(first, "area_px")[1]
    sheet = service.edit(sheet, action="find_again")
    assert numbers(sheet) == [1, 3, 4, 7, 8] and not sheet["measurement"]["corrected"]


def test_a_leaf_numbered_255_is_one_leaf():
    labels = np.zeros((5, 5), np.uint16)
    labels[1, 1] = labels[3, 3] = 255
    assert {number: region.area_px for number, region in regions_by_number(labels).items()} == {255: 2}


def write_dots(path, seed=0):
    """Two leaves between four dots, seen at a slant. Return the slant."""
    pixels = np.full((600, 600, 3), 245, np.uint8)
    for dot in ((80, 80), (520, 80), (520, 520), (80, 520)):
        cv2.circle(pixels, dot, 7, (10, 10, 10), -1, cv2.LINE_AA)
    for centre in ((300, 210), (300, 390)):
        cv2.ellipse(pixels, centre, (110, 50), 0, 0, 360, (60, 130, 40), -1, cv2.LINE_AA)
    slant = np.array([[0.95, 0.04, 5], [0, 0.98, 8], [0, 0.00012, 1]])
    photo = cv2.warpPerspective(pixels, slant, (600, 600), borderMode=cv2.BORDER_REPLICATE)
    photo[0, 0] -= seed
    write_image(path, Image(photo))
    return slant


def test_corrections_survive_a_change_of_scale(service, tmp_path):
    slant = write_dots(tmp_path / "dots.png")
    tip, whole_mm2 = (
        cv2.perspectiveTransform(np.array([[(410.0, 210)]]), slant)[0].tolist(),
        np.pi * 11 * 5 * 10,
    )

    sheet = service.measure(tmp_path / "dots.png")
    sheet = service.edit(service.edit(sheet, action="remove", leaf=2), action="erase", points=tip, radius=40)
    straightened = service.remeasure(sheet, options={"dots_mm": 44 * 10**0.5})
    assert straightened["measurement"]["width"] != 600 and column(straightened, "scale_source") == ["dots"]
    assert 0.85 * whole_mm2 < column(straightened, "area_mm2")[0] < 0.95 * whole_mm2
    assert column(straightened, "a")[0] == pytest.approx(column(sheet, "a")[0], abs=0.5)

    undone = service.edit(straightened, action="undo")
    assert undone["measurement"]["leaves"] == sheet["measurement"]["leaves"]


def test_old_outlines_are_used_again_only_on_the_same_straightened_picture(service, tmp_path):
    write_dots(tmp_path / "dots.png", seed=1)
    sheet, workspace = service.measure(tmp_path / "dots.png", dots_mm=140), Workspace(service.folder)
    found = workspace.get(Measurement, sheet["measurement"]["id"]).entry
    of_format_1 = found.model_copy(update={"to_original": None, "revision": 1})
    workspace.add(of_format_1)
    assert column(service.remeasure(sheet), "area_mm2") == column(sheet, "area_mm2")

    of_other_dots = workspace.add(of_format_1.model_copy(update={"width": found.width + 50, "revision": 3}))
    refused = service.wait(service.post("measurements", captures=[sheet["capture"]["id"]]))
    assert "find the leaves again" in refused["message"]
    assert service.again(sheet)["measurement"]["id"] == of_other_dots
    anew = service.edit(service.again(sheet), action="find_again")
    assert (numbers(anew), column(anew, "area_mm2")) == ([3, 4], column(sheet, "area_mm2"))


def test_two_points_give_a_scale_that_lasts(service, ovals, calibration):
    sheet = service.measure(ovals(), dpi=100)
    scaled = service.edit(sheet, action="scale", points=[[10, 10], [310, 410]], distance_mm=50)
    scaled = service.remeasure(service.edit(scaled, action="take_back", point=TAPE), calibration=calibration)
    assert column(scaled, "area_mm2") == pytest.approx([area / 100 for area in column(scaled, "area_px")])
    assert set(column(scaled, "scale_source")) == {"two_points"}
    undone = service.edit(service.edit(scaled, action="undo"), action="undo")
    assert column(undone, "area_mm2") == column(sheet, "area_mm2")
    assert undone["measurement"]["calibration"] == calibration


def test_a_moved_base_lasts_until_its_place_is_gone(service, ovals):
    x, y = OVALS[0]
    sheet = service.edit(service.measure(ovals()), action="base", leaf=1, point=[x + 69.5, y + 0.5])
    sheet = service.edit(sheet, action="remove", leaf=2)
    assert (column(sheet, "base_x")[0], column(sheet, "ends_source")[:2]) == (x + 69, ["user", "automatic"])
    far = service.post(
        f"measurements/{sheet['measurement']['id']}/edits", action="apex", leaf=1, point=OVALS[4]
    )
    assert "cannot be the apex of leaf 1" in service.wait(far)["message"]
    sheet = service.edit(sheet, action="erase", points=[[x + 70, y]], radius=55)
    assert column(sheet, "ends_source")[0] == "automatic"


def test_the_mark_holds_until_the_outlines_change(service, ovals):
    sheet = service.measure(ovals())
    mark = f"captures/{sheet['capture']['id']}/check"
    service.put(mark, measurement=sheet["measurement"]["id"])
    again = service.remeasure(sheet, options={"backing": "black"})
    assert again["capture"]["checked"]
    assert not service.edit(again, action="remove", leaf=1)["capture"]["checked"]
    assert service.api.put(mark, json={"measurement": sheet["measurement"]["id"]}).status_code == 409


def test_a_new_calibration_changes_colours_and_not_outlines(service, data_dir):
    photo = data_dir / "leaves" / "scenes" / "plantcv_tobacco_leaves.jpg"
    sheet = service.measure(photo, calibration="none")
    own_card = service.finish(service.post("calibrations/charts", image=service.send("inputs", photo)))
    again = service.remeasure(sheet, calibration=own_card["calibration"])
    assert again["measurement"]["labels"] == sheet["measurement"]["labels"]
    assert set(column(again, "colour_source")) == {"calibration"}


def test_a_ruler_gives_the_scale_once_it_is_chosen(service, data_dir):
    sheet = service.measure(data_dir / "leaves" / "studies" / "grapevine" / "images" / "L0902A.jpg")
    assert "ruler_seen" in sheet["measurement"]["flags"] and set(column(sheet, "area_mm2")) == {None}
    scaled = service.remeasure(service.edit(sheet, action="remove", leaf=1), options={"ruler": "mm"})
    assert numbers(scaled) == numbers(sheet)[1:] and "ruler_seen" not in scaled["measurement"]["flags"]
    traced_px_per_mm = 5.75
    assert column(scaled, "area_mm2") == pytest.approx(
        [area / traced_px_per_mm**2 for area in column(scaled, "area_px")], rel=0.06
    )


def test_a_crop_and_a_least_size_leave_the_other_leaves_their_numbers(service, ovals):
    sheet = service.measure(ovals())
    cropped = service.remeasure(sheet, options={"crop": "200, 0, 600, 400"})
    assert numbers(cropped) == [2, 3, 5]
    sheet = service.edit(
        service.edit(cropped, action="undo"), action="scale", points=[[0, 0], [500, 0]], distance_mm=50
    )
    between = (column(sheet, "area_mm2")[2] + column(sheet, "area_mm2")[3]) / 2
    assert numbers(service.remeasure(sheet, options={"min_area": between}, changes_only=True)) == [1, 2, 3]


def test_the_doubts_about_old_outlines_stay_with_them(service, ovals):
    sheet, workspace = service.measure(ovals()), Workspace(service.folder)
    found = workspace.get(Measurement, sheet["measurement"]["id"]).entry
    workspace.add(found.model_copy(update={"flags": ("cluttered",), "revision": 1}))
    sheet = service.edit(service.remeasure(sheet), action="remove", leaf=1)
    assert all("cluttered" in flags for flags in column(sheet, "flags"))
    assert "cluttered" not in service.edit(sheet, action="find_again")["measurement"]["flags"]


def test_what_a_taught_model_sets_aside_is_not_counted_as_removed_by_hand(ovals, tmp_path, monkeypatch):
    def without_first_leaf(view, background):
        return replace(view, leaves=view.leaves[1:], set_aside=((view.leaves[0], "background"),))

    monkeypatch.setattr(measuring, "with_taught_background", without_first_leaf)
    monkeypatch.setattr(measuring, "taught_of", lambda *_: SimpleNamespace(background="taught"))
    monkeypatch.setattr(measuring, "MeasureSettings", lambda **_: MeasureSettings())
    workspace = Workspace(tmp_path / "workspace")
    capture = workspace.add(Capture(file=keep(workspace, ovals().read_bytes()), name="ovals.png"))
    first = measuring.measure_capture(workspace, measuring.Plan(capture=capture, taught="0" * 64))
    plan = measuring.Plan.repeating(workspace, first)
    outlines = plan.outlines.redrawn(plan.outlines.labels * (plan.outlines.labels != 1))
    corrected = measuring.measure_capture(workspace, replace(plan, outlines=outlines))
    assert (len(corrected.leaves), corrected.removed_leaves) == (3, 1)
