import sqlite3
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import InputError, LeaflabError
from leaflab.sync import (
    CHUNK_BYTES,
    Exchanged,
    WorkspacePeer,
    exchange,
    local,
    sync_with_file,
    sync_with_service,
)
from leaflab.workspace import LibraryEntry, Workspace, check
from tests.station_rig.contents import add_sheet, keep
from tests.station_rig.links import record_ids, sync_three_stations
from tests.station_rig.service import serving


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A lab that holds only what is sent to it."""
    yield from serving(tmp_path_factory.mktemp("station"))


def station_with(folder, *contents):
    workspace = Workspace(folder)
    for content in contents:
        add_sheet(workspace, keep(workspace, content))
    return workspace


def test_three_stations_over_a_breaking_link(service, tmp_path):
    audit = sync_three_stations(tmp_path, service, sheets=2)
    assert audit.breaks > 10 and audit.runs > 3
    assert (audit.missing, audit.repeated, audit.problems) == (0, 0, 0)


def test_the_command_can_be_repeated_and_names_what_is_wrong(service, tmp_path, cli):
    station = station_with(tmp_path / "field", bytes(CHUNK_BYTES), b"")
    assert "Sent 4 records" in cli("sync", service.link, "--workspace", station.folder).stderr
    assert sync_with_service(station, service.link) == Exchanged(sent=0, received=0)
    with pytest.raises(InputError, match="token is missing or wrong"):
        sync_with_service(station, service.address, token="stale")
    with pytest.raises(InputError, match="whole link"):
        sync_with_service(station, service.address)


def test_a_cut_off_file_resumes_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "IDS_PER_PAGE", 3)
    field = station_with(tmp_path / "field", bytes(3 * CHUNK_BYTES + 5), b"small")
    lab, offsets = Workspace(tmp_path / "lab"), []

    class Failing(WorkspacePeer):
        def read(self, name, offset):
            offsets.append(offset // CHUNK_BYTES)
            if offsets == [0, 1, 2]:
                raise ConnectionError
            return super().read(name, offset)

    for _ in range(2):
        with suppress(ConnectionError):
            exchange.transfer(Failing(field), WorkspacePeer(lab), shared_only=False, progress=lambda *_: None)
    assert offsets == [0, 1, 2, 2, 3, 0]
    assert record_ids(lab) == record_ids(field)


def test_one_stick_serves_two_stations_and_their_lab(tmp_path):
    stick, lab = tmp_path / "stick.leafsync", Workspace(tmp_path / "lab")
    north, south = (
        station_with(tmp_path / "north", bytes(2 * CHUNK_BYTES)),
        station_with(tmp_path / "south", b"s"),
    )
    library = lab.add(LibraryEntry(name="Flora", file=keep(lab, b"library")))

    assert [sync_with_file(station, stick) for station in (north, south, south)] == [
        Exchanged(2, 0),
        Exchanged(2, 0),
        Exchanged(0, 0),
    ]
    assert sync_with_file(lab, stick, is_lab=True) == Exchanged(sent=1, received=4)
    assert stick.stat().st_size < CHUNK_BYTES
    assert sync_with_file(north, stick) == Exchanged(sent=0, received=1)
    assert north.get(LibraryEntry, library) and len(record_ids(north)) == 3
    assert not check(lab).problems and len(record_ids(lab)) == 5

    rebuilt = Workspace(tmp_path / "lab that lost its disk")
    sync_with_file(rebuilt, stick, is_lab=True)
    assert sync_with_file(north, stick).sent == 2


@pytest.fixture(scope="module")
def stick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stick")
    field = station_with(folder / "field", b"first sheet", b"second sheet")
    sync_with_file(field, folder / "stick.leafsync")
    return (folder / "stick.leafsync").read_bytes(), set(record_ids(field))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 3", "newer leaflab"),
        ("PRAGMA application_id = 0", "another kind of file"),
        ("CREATE TRIGGER t AFTER DELETE ON records BEGIN SELECT 1; END", "another kind of file"),
        ("UPDATE chunks SET content = x'00'", "damaged"),
        ("UPDATE records SET text = replace(text, 'sheet', 'sheep')", "damaged"),
        ("DELETE FROM chunks", "a part is missing"),
    ],
)
def test_an_altered_stick_is_refused_and_left_as_it_is(stick, tmp_path, statement, cause):
    path, lab = tmp_path / "stick.leafsync", Workspace(tmp_path / "lab")
    path.write_bytes(stick[0])
    sqlite3.connect(path).executescript(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        sync_with_file(lab, path, is_lab=True)
    assert path.read_bytes() == before and not record_ids(lab)


@given(st.data())
def test_a_corrupt_stick_never_plants_a_wrong_record(stick, tmp_path_factory, data):
    content, folder = bytearray(stick[0]), tmp_path_factory.mktemp("fuzz")
    used = [place for place, byte in enumerate(content) if byte]
    for place in data.draw(st.lists(st.sampled_from(used), min_size=1, max_size=4)):
        content[place] = data.draw(st.integers(0, 255))
    (folder / "stick.leafsync").write_bytes(content)
    lab = Workspace(folder / "lab")
    with suppress(LeaflabError):
        sync_with_file(lab, folder / "stick.leafsync", is_lab=True)
    assert set(record_ids(lab)) <= stick[1] and not check(lab).problems
