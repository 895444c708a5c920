import errno
import os
import stat
import zipfile

import numpy as np
import pytest

from imaging import InputError, output_path, read_archive, write_archive


def write(path, text, **options):
    with output_path(path, **options) as temporary:
        temporary.write_text(text)


def test_an_earlier_result_is_replaced(tmp_path):
    write(tmp_path / "out" / "table.csv", "first")
    write(tmp_path / "out" / "table.csv", "second")
    assert (tmp_path / "out" / "table.csv").read_text() == "second"


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_foreign_or_edited_file_is_kept(tmp_path, was_ours):
    if was_ours:
        write(tmp_path / "table.csv", "ours")
    (tmp_path / "table.csv").write_text("mine")
    with pytest.raises(InputError, match="leaflab did not write it"):
        write(tmp_path / "table.csv", "new")
    assert (tmp_path / "table.csv").read_text() == "mine"


def test_one_digit_changed_at_the_end_of_a_long_table_is_kept(tmp_path):
    rows = "leaf,1.0\n" * 1_000_000
    write(tmp_path / "table.csv", rows + "leaf,2.0\n")
    (tmp_path / "table.csv").write_text(rows + "leaf,3.0\n")
    with pytest.raises(InputError, match="edited since"):
        write(tmp_path / "table.csv", "new")


def test_an_input_is_kept_under_any_name(tmp_path):
    write(tmp_path / "table.csv", "first")
    (tmp_path / "link.csv").symlink_to("table.csv")
    with pytest.raises(InputError, match="also an input"):
        write(tmp_path / "table.csv", "second", inputs=[tmp_path / "link.csv"])


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    write(tmp_path / "table.csv", "first")
    before = sorted(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt), output_path(tmp_path / "table.csv") as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (sorted(tmp_path.iterdir()), (tmp_path / "table.csv").read_text()) == (before, "first")


def test_an_archive_is_checked_for_kind_version_and_size(tmp_path):
    path = tmp_path / "thing.zip"
    write_archive(path, "thing", 2, {"name": "葉"}, {"values": np.arange(1000.0)})
    manifest, arrays = read_archive(path, "thing", 2)
    assert (manifest["name"], arrays["values"].sum()) == ("葉", 499500)
    for arguments, message in [
        (("other", 2), "not a leaflab other"),
        (("thing", 1), "newer"),
        (("thing", 2, 999), "limit"),
    ]:
        with pytest.raises(InputError, match=message):
            read_archive(path, *arguments)


def test_an_archive_never_unpickles(tmp_path):
    write_archive(tmp_path / "thing.zip", "thing", 1, {}, {})
    with zipfile.ZipFile(tmp_path / "thing.zip", "a") as archive, archive.open("objects.npy", "w") as member:
        np.save(member, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "thing.zip", "thing", 1)


def test_a_disk_that_cannot_sync_folders_still_takes_a_capture(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    with output_path(tmp_path / "scan.tif", kind="capture") as temporary:
        temporary.write_text("pixels")
    assert (tmp_path / "scan.tif").read_text() == "pixels"
