import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event, Timer

import psutil
import pytest

from acquisition import CancelledError, DeviceBusyError, DeviceError, DeviceLostError
from acquisition.process.link import Link
from acquisition.process.lock import device_lock, private_folder, remove_abandoned

PORT = """
import ctypes, os, pathlib, subprocess, sys
from acquisition.process.lock import device_lock, private_folder

class Port:
    def __init__(self, cleanup, earlier):
        self.description = os.getpid()
        self.cleanup = cleanup

    def hold(self, address):
        self.cleanup.enter_context(device_lock(address))
        (self.cleanup.enter_context(private_folder()) / "dll.conf").touch()

    def note_closing(self, path):
        self.cleanup.callback(pathlib.Path(path).write_text, "in order")

    def pid(self):
        print("noise from a library", flush=True)
        return os.getpid()

    def crash(self):
        ctypes.string_at(0)

    def fail(self):
        raise RuntimeError("no such register")

    def hang(self, flag=None):
        if flag:
            reader = subprocess.Popen(["sleep", "600"])
            with open(flag, "w") as file:
                file.write(f"{os.getpid()} {reader.pid}")
        ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, as SANE's option calls do
"""


@pytest.fixture
def link(tmp_path, monkeypatch):
    (tmp_path / "unruly.py").write_text(PORT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "unruly", raising=False)
    import unruly

    with Link("gadget", unruly.Port, deadline_s=20) as link:
        yield link


def litter():
    return list(Path(tempfile.gettempdir()).iterdir())


def call(link, *arguments, **options):
    with link.operation():
        return link.call(*arguments, **options)


@pytest.mark.parametrize(
    ("method", "extra_s", "words"),
    [("crash", 0, "crashed"), ("hang", -19.5, "did not answer"), ("fail", 0, "register")],
)
def test_a_broken_library_is_an_error_and_a_new_process(link, method, extra_s, words):
    first = call(link, "pid")
    with pytest.raises(DeviceLostError, match=words):
        call(link, method, extra_s=extra_s)
    assert not psutil.pid_exists(first)
    assert call(link, "pid") != first


def test_a_large_request_to_a_frozen_process_meets_its_deadline(link):
    psutil.Process(call(link, "pid")).suspend()
    with pytest.raises(DeviceLostError, match="did not answer"):
        call(link, "pid", bytes(1 << 20), extra_s=-19.5)


def test_cancel_ends_a_hang(link):
    cancel = Event()
    Timer(0.1, cancel.set).start()
    with pytest.raises(CancelledError):
        call(link, "hang", cancel=cancel)


def test_a_process_outlives_the_thread_that_started_it(link):
    link.disconnect()
    with ThreadPoolExecutor() as pool:
        pid = pool.submit(call, link, "pid").result()
    assert call(link, "pid") == pid


def test_a_closed_device_stays_closed(link):
    link.__exit__()
    with pytest.raises(DeviceError, match="closed"):
        call(link, "pid")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an orphan ends at its deadline")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_hung_process_and_its_children_end_with_the_parent(tmp_path, ending, wait_until_gone):
    (tmp_path / "unruly.py").write_text(PORT)
    script = """
        import signal, unruly
        from acquisition.process.link import Link
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Link("gadget", unruly.Port, deadline_s=600) as link:
            link.call("hang", "pids")
    """
    os.mkfifo(tmp_path / "pids")
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        descendants = [psutil.Process(int(pid)) for pid in (tmp_path / "pids").read_text().split()]
        parent.send_signal(ending)
    assert len(descendants) == 2
    wait_until_gone(descendants)


def test_a_timeout_leaves_no_lock_file(link):
    call(link, "hold", "usb:001:004")
    assert len(litter()) == 3
    with pytest.raises(DeviceLostError):
        call(link, "hang", extra_s=-19.9)
    assert litter() == []


def test_what_a_killed_process_left_is_removed_but_not_what_is_in_use(link):
    call(link, "hold", "usb:001:004")
    with device_lock("usb:001:005"), private_folder() as folder:
        psutil.Process(call(link, "pid")).kill()
        link.disconnect()
        assert len(litter()) == 3 and folder.is_dir()
        with pytest.raises(DeviceBusyError), device_lock("usb:001:005"):
            pass
    assert litter() == []


def test_removing_lock_files_never_lets_two_users_in():
    users, crowds = [], []

    def use(_):
        remove_abandoned()
        with suppress(DeviceBusyError), device_lock("usb:001:004"):
            users.append(None)
            time.sleep(0.0005)
            crowds.append(len(users))
            users.pop()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(use, range(300)))
    assert set(crowds) == {1}
    assert litter() == []


def test_an_orphan_that_may_outlive_its_parent_closes_its_device(tmp_path):
    (tmp_path / "unruly.py").write_text(PORT)
    script = """
        import os, unruly
        from acquisition.process.link import Link
        with Link("gadget", unruly.Port, deadline_s=20, dies_with_parent=False) as link:
            link.call("note_closing", "closed")
            os._exit(0)
    """
    os.mkfifo(tmp_path / "closed")
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path, check=True)
    assert (tmp_path / "closed").read_text() == "in order"
