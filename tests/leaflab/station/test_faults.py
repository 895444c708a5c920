import pytest

from tests.station_rig.faults import fill_the_disk, kill_under_load
from tests.station_rig.links import sync_three_stations
from tests.station_rig.service import Service


def assert_sound(audit):
    assert audit.acknowledged > 0
    assert (audit.lost, audit.unmeasured, audit.measured_twice, audit.problems, audit.orphans) == (0,) * 5


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_kills_under_load_lose_nothing(tmp_path):
    assert_sound(kill_under_load(tmp_path, kills=50))


@pytest.mark.soak
def test_a_full_disk_loses_nothing(tmp_path):
    audit = fill_the_disk(tmp_path)
    if audit is None:
        pytest.skip("needs `unshare`, for a small private file system")
    assert_sound(audit)


@pytest.mark.soak
def test_a_long_sync_over_a_breaking_link(tmp_path):
    with Service(tmp_path / "lab") as lab:
        audit = sync_three_stations(tmp_path, lab, sheets=50)
    assert audit.breaks > 100
    assert (audit.missing, audit.repeated, audit.problems) == (0, 0, 0)
