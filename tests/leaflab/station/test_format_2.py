"""What was stored in format 2 must open in every later release. Never remake these fixtures.

Each holds two sheets of five drawn ovals, one of them removed. On the other, a leaf was removed, a base
moved, the scale set by two points, lesions painted and taught, and the sheet checked. Three leaves were given
to a library, then a species was renamed and a leaf taken out. There is a calibration and a sample table.
"""

import pytest

from leaflab import workspace as store
from leaflab.service.requests import SamplesRequest
from leaflab.service.tasks import samples
from leaflab.service.tasks.library_files import open_library
from leaflab.workspace import CalibrationEntry, LeafQuery, LibraryEntry, Measurement, SampleTableEntry, State
from tests.station_rig.contents import measure_all
from tests.station_rig.released import restored, synced


@pytest.mark.parametrize("opened", [restored, synced])
def test_it_opens_whole(opened, tmp_path):
    workspace = opened(tmp_path, 2)
    leaves = store.list_leaves(workspace, LeafQuery(status="checked")).items
    assert [leaf.number for leaf in leaves] == [1, 3, 4, 5]
    assert [(leaf.number, leaf.species) for leaf in leaves if leaf.confirmed] == [(1, "Acer campestre")]
    assert len(store.all_captures(workspace, store.CaptureFilter(show="removed"))) == 1
    assert State(workspace).name_of(workspace.current(CalibrationEntry)) == "Renamed"
    library = open_library(workspace, workspace.current(LibraryEntry).id).library
    assert [(each.name, each.leaf_count) for each in library.species] == [("Acer campestre", 1)]
    (sample,) = samples.total(workspace, SamplesRequest(table=workspace.current(SampleTableEntry).id)).rows()
    assert sample["sla_mm2_mg"] == pytest.approx(sum(leaf.row["area_px"] for leaf in leaves) / 100 / 20)
    assert not store.check(workspace).problems


def test_it_is_measured_again_with_its_corrections(tmp_path):
    workspace = restored(tmp_path, 2)
    stored = store.list_leaves(workspace, LeafQuery()).items
    measure_all(workspace, library="keep")
    again = store.list_leaves(workspace, LeafQuery()).items
    masks = {workspace.get(Measurement, leaf.measurement).entry.labels for leaf in (*stored, *again)}
    assert len(masks) == 1  # a sheet stays checked only while its mask is the same file
    for before, after in zip(stored, again, strict=True):
        assert after.measurement != before.measurement and after.key == before.key
        assert after.row["area_mm2"] == before.row["area_mm2"]
        assert after.row["lesion_percent"] == pytest.approx(before.row["lesion_percent"], abs=2)
    assert (again[0].row["ends_source"], again[0].row["lesion_source"]) == ("user", "taught+labels")
