import io
import json
import sqlite3
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import InputError
from leaflab import workspace as store
from leaflab.workspace import (
    Annotation,
    Capture,
    Determination,
    LeafQuery,
    Measurement,
    Record,
    Workspace,
)
from leaflab.workspace.schema import MIGRATIONS, migrate
from tests.station_rig.contents import add_sheet, keep

ROWS = (
    {"area_mm2": 30.0, "species": "Acer campestre", "confidence": 0.9, "flags": ""},
    {"area_mm2": 10.0, "species": "unknown", "flags": "unknown_species"},
    {"area_mm2": 20.0, "species": "Ulmus glabra", "confidence": 0.6, "flags": "touching", "latitude": 47.5},
)


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    add_sheet(workspace, keep(workspace, b"one"), ROWS, sample="Łąka 50%", notes='=1+1, "shade"\nNorth')
    add_sheet(workspace, keep(workspace, b"two"), [{"area_mm2": 5.0}], sample="Bog")
    return workspace


def areas(workspace, **query):
    return [leaf.row["area_mm2"] for leaf in store.list_leaves(workspace, LeafQuery(**query)).items]


def confirm(workspace, area, species, revision=0):
    (leaf,) = (
        leaf for leaf in store.list_leaves(workspace, LeafQuery()).items if leaf.row["area_mm2"] == area
    )
    workspace.add(Determination(capture=leaf.capture, leaf=leaf.key, species=species, revision=revision))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [5, 30, 10, 20]),
        ({"offset": 1, "limit": 2}, [30, 10]),
        ({"sort": "area_mm2", "descending": True}, [30, 20, 10, 5]),
        ({"species": "Ulmus glabra"}, [20]),
        ({"status": "flagged"}, [10, 20]),
        ({"search": "ŁĄKA"}, [30, 10, 20]),
        ({"search": "ACER"}, [30]),
        ({"search": "%"}, [30, 10, 20]),
        ({"search": '"shade'}, [30, 10, 20]),
        ({"search": "Bog OR North"}, []),
    ],
)
def test_leaves_are_found_sorted_and_paged(workspace, query, expected):
    assert areas(workspace, **query) == expected


def test_a_confirmation_overrides_the_library_until_withdrawn(workspace):
    confirm(workspace, 10, "Tilia cordata")
    assert areas(workspace, species="Tilia cordata", status="confirmed") == [10]
    assert areas(workspace, status="flagged") == [20]
    confirm(workspace, 10, None, revision=1)
    assert areas(workspace, species="unknown", status="unconfirmed") == [10]


def test_the_current_record_does_not_depend_on_clocks_or_arrival(workspace):
    capture = store.all_captures(workspace)[0].id
    first = workspace.current(Measurement, capture).entry
    corrected = workspace.add(
        first.model_copy(update={"edits": 1, "revision": 1, "leaves": first.leaves[:1]})
    )
    workspace.add(first.model_copy(update={"revision": 5}))
    for revision, sample in ((1, "Later"), (0, "Earlier")):
        workspace.add(Annotation(capture=capture, revision=revision, sample=sample, notes=""))
    assert store.get_capture(workspace, capture).measurement == corrected
    assert areas(workspace, sample="Later") == [30]
    assert workspace.count(Measurement, capture) == 3


def test_records_cannot_change_or_dangle(workspace):
    for statement in ("DELETE FROM records", "UPDATE records SET text = ''"):
        with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
            workspace.database.execute(statement)
    with pytest.raises(InputError, match="needs the file"):
        workspace.add(Capture(file="0" * 64, name="absent"))
    with pytest.raises(InputError, match="needs the capture"):
        workspace.add(Annotation(capture="0" * 64, sample="", notes=""))


@given(st.data())
def test_a_mangled_record_is_read_or_refused(data):
    entry = Capture(file="0" * 64, name="sheet", latitude=1.0)
    record = json.loads(Record.create(entry, "station").text)
    part = data.draw(st.sampled_from([record, record["entry"]]))
    junk = st.none() | st.integers() | st.floats() | st.text(st.characters()) | st.lists(st.integers())
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(junk)
    try:
        assert isinstance(Record.parse(json.dumps(record)).entry, Capture)
    except InputError as error:
        assert "damaged" in str(error) or "newer leaflab" in str(error)


def test_a_migration_keeps_a_copy_and_is_all_or_nothing(workspace):
    path, database = workspace.folder / "workspace.sqlite", workspace.database
    step = "ALTER TABLE captures ADD COLUMN collector TEXT"
    with pytest.raises(sqlite3.OperationalError):
        migrate(database, path, [*MIGRATIONS, [step, "nonsense"]])
    assert len(areas(Workspace(workspace.folder))) == 4

    migrate(database, path, [*MIGRATIONS, [step]])
    assert database.execute("SELECT count(*) FROM captures WHERE collector IS NULL").fetchone()[0] == 2
    copy = sqlite3.connect(path.with_suffix(f".v{len(MIGRATIONS)}.sqlite"))
    assert copy.execute("SELECT count(*) FROM records").fetchone()[0] == 4
    with pytest.raises(InputError, match="newer leaflab"):
        Workspace(workspace.folder)


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        Workspace(tmp_path)
    (tmp_path / "workspace.sqlite").write_text("not a database, but long enough to be read as one")
    with pytest.raises(InputError, match="cannot be used"):
        Workspace(tmp_path)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda workspace, file: file.write_bytes(b"eno"), "has changed"),
        (lambda workspace, file: file.unlink(), "which is missing"),
        (
            lambda workspace, file: workspace.database.execute("UPDATE leaves SET area_mm2 = 1"),
            "catalogue",
        ),
        (
            lambda workspace, file: workspace.database.executescript(
                "DROP TRIGGER records_hold; UPDATE records SET text = replace(text, '30.0', '31.0')"
            ),
            "has changed",
        ),
    ],
)
def test_the_check_finds_damage(workspace, damage, problem):
    assert store.check(workspace) == store.Inspection(records=4, files=2, problems=())
    damage(workspace, workspace.files.path(keep(workspace, b"one")))
    assert problem in " ".join(store.check(workspace).problems)


def test_backup_restore_and_check_commands(workspace, tmp_path, cli):
    archive, restored = tmp_path / "backup.zip", tmp_path / "restored"
    cli("workspace", "backup", archive, "--workspace", workspace.folder)
    cli("workspace", "restore", archive, "--workspace", restored)
    assert areas(Workspace(restored)) == areas(workspace)
    assert Workspace(restored).database.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    next(restored.glob("files/*/*")).write_bytes(b"")
    assert "has changed" in cli("workspace", "check", "--workspace", restored, exit_code=1).stdout
    with pytest.raises(InputError, match="not empty"):
        store.restore(archive, restored)


def test_a_backup_is_replaced_only_by_one_that_holds_all_its_records(workspace, tmp_path):
    archive = tmp_path / "backup.zip"
    store.backup(workspace, archive)
    store.restore(archive, tmp_path / "older")
    confirm(workspace, 20, "Ulmus minor")
    store.backup(workspace, archive)
    newest = archive.read_bytes()
    for other in ("older", "empty"):
        with pytest.raises(InputError, match="has data that this workspace lacks"):
            store.backup(Workspace(tmp_path / other), archive)
    assert archive.read_bytes() == newest
    assert store.restore(archive, tmp_path / "restored").records == store.check(workspace).records


def test_a_damaged_or_foreign_backup_restores_nothing(workspace, tmp_path):
    archive, target = tmp_path / "backup.zip", tmp_path / "restored"
    store.backup(workspace, archive)
    whole = archive.read_bytes()
    attempts = [whole[:-30], whole.replace(b"Bog", b"Fen")]
    for name, content in (("../outside", b""), ("files/bomb", bytes(1 << 24))):
        extended = io.BytesIO(whole)
        with zipfile.ZipFile(extended, "a", zipfile.ZIP_DEFLATED) as bundle:
            bundle.writestr(name, content)
        attempts.append(extended.getvalue())
    for content in attempts:
        archive.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            store.restore(archive, target)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["backup.zip", "workspace"]


def test_the_queue_has_doubtful_outlines_first_and_goes_round(workspace):
    flagged, plain = (sheet.id for sheet in store.all_captures(workspace))
    empty = add_sheet(workspace, keep(workspace, b"three"), [])
    queue = store.CaptureQuery(sort="queue", show="unchecked")
    assert [sheet.id for sheet in store.list_captures(workspace, queue).items] == [empty, flagged, plain]
    assert [store.queue_place(workspace, queue, sheet).next for sheet in (None, empty, plain)] == [
        empty,
        flagged,
        empty,
    ]
    assert [sheet.id for sheet in store.all_captures(workspace, store.CaptureFilter(flag="touching"))] == [
        flagged
    ]

    store.mark_checked(workspace, flagged, store.get_capture(workspace, flagged).measurement)
    place = store.queue_place(workspace, queue, plain)
    assert (place.unchecked, place.flagged, place.checked, place.previous) == (2, 1, 1, empty)
