"""Withdrawing, renaming and restoring, and what follows from each."""

import pytest

from leafid.recognition import Library
from leaflab import workspace as store
from leaflab.sync import sync_with_file
from leaflab.workspace import LeafQuery, LibraryEntry, NameChange, Record, State, Workspace
from tests.station_rig.contents import add_sheet, keep


def names(workspace, **query):
    return [leaf.species for leaf in store.list_leaves(workspace, LeafQuery(**query)).items]


def confirm(workspace, capture, number, species):
    leaves = workspace.current(store.Measurement, capture).entry.leaves
    store.confirm_species(workspace, capture, leaves[number - 1].key, species)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def test_a_new_name_applies_to_what_came_before_it(workspace):
    sheet = add_sheet(workspace, keep(workspace, b"1"), [{"species": "A", "confidence": 0.9}, {}, {}, {}])
    confirm(workspace, sheet, 2, "A")
    confirm(workspace, sheet, 3, "B")
    for old, new in (("A", "swap"), ("B", "A"), ("swap", "B")):
        store.change_name(workspace, old, new)
    confirm(workspace, sheet, 4, "A")
    assert names(workspace) == ["B", "B", "A", "A"]

    merge = workspace.get(NameChange, store.change_name(workspace, "A", "B"))
    assert names(workspace) == ["B"] * 4
    store.amend(workspace, merge, withdrawn=True)
    assert names(workspace) == ["B", "B", "A", "A"]
    store.change_name(workspace, "B", None)
    assert (names(workspace), names(workspace, status="confirmed")) == (["", "", "A", "A"], ["A", "A"])
    assert not store.check(workspace).problems


def test_changes_sync_and_do_not_depend_on_their_order(workspace, tmp_path):
    lab, stick = Workspace(tmp_path / "lab"), tmp_path / "stick.leafsync"

    def exchange():
        for side in (workspace, lab, workspace):
            sync_with_file(side, stick, is_lab=side is lab)

    kept, removed = (add_sheet(workspace, keep(workspace, content), [{}, {}]) for content in (b"1", b"2"))
    library = workspace.add(LibraryEntry(name="Flora"))
    confirm(workspace, kept, 1, "Quercus rubur")
    exchange()
    store.change_name(lab, "Quercus rubur", "Quercus robur")
    store.amend(lab, lab.get(LibraryEntry, library), name="Oaks")
    store.annotate(lab, kept, notes="Seen at the lab")
    confirm(workspace, kept, 2, "Quercus rubur")
    store.annotate(workspace, kept, sample="plot-1")
    store.annotate(workspace, removed, withdrawn=True)
    store.mark_checked(workspace, kept, store.get_capture(workspace, kept).measurement)
    exchange()
    for side in (workspace, lab):
        assert names(side, sample="plot-1", status="checked") == names(side) == ["Quercus robur"] * 2
        assert State(side).name_of(side.get(LibraryEntry, library)) == "Oaks"
        assert not store.check(side).problems
    assert store.get_capture(lab, kept).notes == "Seen at the lab"

    reordered = Workspace(tmp_path / "reordered")
    for name in lab.files:
        keep(reordered, lab.files.path(name).read_bytes())
    query = "SELECT text FROM records ORDER BY kind NOT IN ('name_change', 'library'), position"
    for (text,) in lab.database.execute(query).fetchall():
        reordered.accept([Record.parse(text)])
    assert store.list_leaves(reordered, LeafQuery()) == store.list_leaves(lab, LeafQuery())


def test_a_library_follows_its_leaves(service, ovals, unique):
    library = service.post("libraries", name=unique, use=False)["id"]
    sheet = service.measure(ovals(), library="none")
    oak, capture = f"Quercus {unique}", sheet["capture"]["id"]
    for index in (0, 4):
        service.confirm(sheet, index, species=oak, library=library)
    small, picture = sheet["measurement"]["leaves"][4]["key"], f"libraries/{library}/leaves/{{}}/picture"
    before = service.api.get(picture.format(small)).content

    sheet = service.edit(sheet, action="remove", leaf=1)
    assert service.held(library) == {oak: 1}
    sheet = service.edit(service.edit(sheet, action="undo"), action="join", leaves=[4, 5])
    assert [leaf["number"] for leaf in sheet["measurement"]["leaves"]] == [1, 2, 3, 5]
    assert sheet["confirmed"][sheet["measurement"]["leaves"][-1]["key"]] == oak
    assert service.held(library) == {oak: 2} and service.api.get(picture.format(small)).content != before

    service.put(f"captures/{capture}/annotation", withdrawn=True)
    assert service.held(library) == {} and service.export(species=oak) == []
    service.put(f"captures/{capture}/annotation", withdrawn=False)
    assert service.held(library) == {oak: 2} and len(service.export(species=oak)) == 2

    service.confirm(sheet, 1, species=f"Ulmus {unique}")
    refused = service.wait(
        service.post(f"measurements/{sheet['measurement']['id']}/edits", action="join", leaves=[1, 2])
    )
    assert "Withdraw one confirmation" in refused["message"]


def test_an_imported_library_is_renamed_and_restored(service, ovals, unique, tmp_path):
    made = service.post("libraries", name=unique, use=False)["id"]
    sheet = service.measure(ovals(), sample=unique, library="none")
    first, second, third = (f"{name} {unique}" for name in ("Acer", "Betula", "Carpinus"))
    for index, species in enumerate((first, second)):
        service.confirm(sheet, index, species=species, library=made)
    (tmp_path / "flora.lib").write_bytes(service.api.get(f"libraries/{made}/file").content)
    library, again = (service.send("libraries", tmp_path / "flora.lib", use=False)["id"] for _ in range(2))
    assert library == again
    sheet = service.remeasure(sheet, library=library)

    service.post("species/changes", old=first, new=third, library=library)
    merge = service.post("species/changes", old=second, new=third.upper(), library=library)
    assert service.held(library) == service.held(made) == {third: 2}
    assert [each["species"] for each in service.again(sheet)["measurement"]["leaves"][0]["candidates"]] == [
        third
    ]
    service.patch(f"species/changes/{merge['id']}", withdrawn=True)
    assert service.held(library) == {second: 1, third: 1}

    (leaf,) = service.get(f"libraries/{library}/leaves", species=second)["items"]
    for _ in range(2):
        service.call("DELETE", f"libraries/{library}/leaves/{leaf['id']}")
    (tmp_path / "out.lib").write_bytes(service.api.get(f"libraries/{library}/file").content)
    downloaded = Library.open(tmp_path / "out.lib")
    assert [each.name for each in downloaded.species] == [third] and not downloaded.leaves(removed=True)
    service.patch(f"species/changes/{service.get('species/changes')['items'][0]['id']}", withdrawn=True)
    assert service.held(library) == {second: 1, third: 1}

    def suggested():
        return {row["library_species"] for row in service.export(sample=unique, species=third)}

    assert suggested() - {""}
    service.patch(f"libraries/{library}", withdrawn=True)
    assert suggested() == {""}
    assert service.api.post("measurements", json={"library": library}).status_code == 409


def test_the_sheets_of_a_removed_calibration_are_flagged(service, ovals, unique, calibration):
    sheet = service.measure(ovals(), sample=unique, calibration=calibration, library="none")
    service.patch(f"calibrations/{calibration}", withdrawn=True)
    assert all("calibration_removed" in row["flags"] for row in service.export(sample=unique))
    assert "removed" in service.get(f"measurements/{sheet['measurement']['id']}/flags")["calibration_removed"]
    service.finish(service.post("measurements", measured_with=calibration, library="keep"))
    assert {(row["calibration"], row["flags"]) for row in service.export(sample=unique)} == {("", "")}
    service.patch(f"calibrations/{calibration}", withdrawn=False)
