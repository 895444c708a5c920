"""Killing a busy station, and filling its disk."""

import json
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import httpx
import psutil

from leaflab.workspace import Capture, Measurement, NotFoundError, Workspace, all_captures, check
from tests.station_rig.scenes import write_sheet
from tests.station_rig.service import Service

_DISK = "16m"
_LONGEST_LOAD_S = 0.5


@dataclass(frozen=True)
class Audit:
    acknowledged: int
    lost: int
    unmeasured: int
    measured_twice: int
    problems: int
    refused: int = 0
    orphans: int = 0


def _variant(picture: bytes, number: int) -> bytes:
    """The same picture as a different file, since readers pass over what follows its end."""
    return picture + str(number).encode()


def _drain(service: Service) -> None:
    while active := service.get("jobs", active=True)["items"]:
        service.wait(active[-1])


def _audit(folder: Path, acknowledged: dict[str, bytes], **more: int) -> Audit:
    workspace = Workspace(folder, create=False)

    def is_there(capture: str, content: bytes) -> bool:
        with suppress(NotFoundError, OSError):
            return workspace.files.path(workspace.get(Capture, capture).entry.file).read_bytes() == content
        return False

    measurements = [workspace.count(Measurement, sheet.id) for sheet in all_captures(workspace)]
    return Audit(
        acknowledged=len(acknowledged),
        lost=sum(not is_there(*pair) for pair in acknowledged.items()),
        unmeasured=measurements.count(0),
        measured_twice=sum(times > 1 for times in measurements),
        problems=len(check(workspace).problems),
        **more,
    )


def _still_running(processes: Iterable[psutil.Process]) -> int:
    def is_running(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + 30
    while (running := sum(map(is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running


def kill_under_load(folder: Path, kills: int) -> Audit:
    """Three clients upload while the service measures. Every other kill takes its workers too."""
    write_sheet(folder / "sheet.png", dpi=50)
    picture, numbers, chance = (folder / "sheet.png").read_bytes(), count(), random.Random(0)
    service, acknowledged, orphans = Service(folder / "killed"), {}, 0

    def upload(is_flowing: threading.Event) -> None:
        with suppress(httpx.TransportError):
            while True:
                content = _variant(picture, next(numbers))
                uploaded = service.call("POST", "captures/upload", files={"file": ("sheet.png", content)})
                acknowledged[uploaded["captures"][0]] = content
                is_flowing.set()
                time.sleep(chance.uniform(0, _LONGEST_LOAD_S))

    for kill in range(kills):
        is_flowing = threading.Event()
        with service, ThreadPoolExecutor() as clients:
            uploads = [clients.submit(upload, is_flowing) for _ in range(3)]
            is_flowing.wait(60)
            for oldest in service.get("jobs", active=True, limit=500)["items"][-1:]:
                service.wait(oldest)  # so that the kill comes while sheets are being measured
            time.sleep(chance.uniform(0, _LONGEST_LOAD_S))
            workers = psutil.Process(service.process.pid).children(recursive=True)
            for worker in workers if kill % 2 else ():
                worker.kill()
            service.kill()
            orphans += _still_running(workers)
        for finished in uploads:
            finished.result()
    with service:
        _drain(service)
    return _audit(service.folder, acknowledged, orphans=orphans)


def fill_the_disk(folder: Path) -> Audit | None:
    """Run on a small file system that only this run can see. None where the system cannot make one."""
    disk = folder / "disk"
    disk.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={_DISK} tmpfs "$0" && exec "$@"', disk]
    if sys.platform != "linux" or subprocess.run([*mounted, "true"], check=False).returncode:
        return None
    run = subprocess.run([*mounted, sys.executable, "-m", __name__, disk], stdout=subprocess.PIPE, check=True)
    return Audit(**json.loads(run.stdout))


def _on_small_disk(disk: Path) -> Audit:
    """Upload until refused, restart on the full disk, then make room and carry on."""
    write_sheet(disk.parent / "sheet.png")
    picture, acknowledged, statuses = (disk.parent / "sheet.png").read_bytes(), {}, []
    service = Service(disk / "workspace", log=disk.parent / "full.log")
    (disk / "ballast").write_bytes(bytes(8 << 20))

    def upload() -> int:
        content = _variant(picture, len(statuses))
        response = service.api.post("captures/upload", files={"file": ("sheet.png", content)})
        assert response.status_code in (201, 507), response.text
        if response.is_success:
            acknowledged[response.json()["captures"][0]] = content
        statuses.append(response.status_code)
        return response.status_code

    with service:
        while statuses.count(507) < 20:
            upload()
        with suppress(OSError), (disk / "last bytes").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        assert upload() == 507
        assert service.get("captures")["total"] == len(acknowledged)
        service.kill()
    with service:
        assert service.get("captures")["total"] == len(acknowledged)
        (disk / "ballast").unlink()
        assert upload() == 201
        _drain(service)
    assert "Traceback" not in service.log.read_text(), service.log.read_text()
    return _audit(service.folder, acknowledged, refused=statuses.count(507))


if __name__ == "__main__":
    print(json.dumps(asdict(_on_small_disk(Path(sys.argv[1])))))
