"""A real `leaflab serve` on loopback, for the station's tests and benchmark."""

import csv
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import httpx


def column(detail: dict[str, Any], name: str) -> list[Any]:
    return [leaf["row"].get(name) for leaf in detail["measurement"]["leaves"]]


class Service:
    def __init__(self, folder: Path, *options: str, log: Path | None = None) -> None:
        self.folder, self.options, self.port = folder, options, 0
        self.log = log or folder.with_suffix(".log")

    def __enter__(self) -> Self:
        """Start, on the same port as last time."""
        command = [
            sys.executable,
            "-m",
            "leaflab",
            "serve",
            f"--workspace={self.folder}",
            f"--port={self.port}",
        ]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, *self.options], stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout as output:
            self.link = output.readline().strip()
        assert self.link, self.log.read_text()
        url = httpx.URL(self.link)
        self.port, self.token = url.port, url.params["token"]
        self.address = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.address}/api/",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=120,
            trust_env=False,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(30)
        self.api.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def call(self, method: str, path: str, **options: Any) -> Any:
        response = self.api.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, params=query)

    def post(self, path: str, **body: Any) -> Any:
        return self.call("POST", path, json=body)

    def put(self, path: str, **body: Any) -> Any:
        return self.call("PUT", path, json=body)

    def patch(self, path: str, **body: Any) -> Any:
        return self.call("PATCH", path, json=body)

    def upload(self, path: Path, **fields: Any) -> dict[str, Any]:
        return self.send("captures", path, **fields)

    def measure(self, path: Path, **fields: Any) -> dict[str, Any]:
        """Upload a sheet, and return its detail once it is measured."""
        uploaded = self.upload(path, **fields)
        self.finish(uploaded["job"])
        return self.get(f"captures/{uploaded['captures'][0]}")

    def send(self, route: str, path: Path, **fields: Any) -> dict[str, Any]:
        with path.open("rb") as file:
            return self.call("POST", f"{route}/upload", files={"file": (path.name, file)}, data=fields)

    def again(self, detail: dict[str, Any]) -> dict[str, Any]:
        """A sheet's detail as it is now."""
        return self.get(f"captures/{detail['capture']['id']}")

    def edit(self, detail: dict[str, Any], **change: Any) -> dict[str, Any]:
        self.finish(self.post(f"measurements/{detail['measurement']['id']}/edits", **change))
        return self.again(detail)

    def remeasure(self, detail: dict[str, Any], **request: Any) -> dict[str, Any]:
        self.finish(self.post("measurements", captures=[detail["capture"]["id"]], **request))
        return self.again(detail)

    def confirm(self, detail: dict[str, Any], index: int, **body: Any) -> dict[str, Any]:
        key = detail["measurement"]["leaves"][index]["key"]
        confirmed = self.put(f"captures/{detail['capture']['id']}/leaves/{key}/species", **body)
        if confirmed["job"]:
            self.finish(confirmed["job"])
        return confirmed

    def held(self, library: str) -> dict[str, int]:
        """How many leaves a library has of each species."""
        return {
            each["name"]: each["leaf_count"] for each in self.get(f"libraries/{library}/species")["items"]
        }

    def download(self, **request: Any) -> httpx.Response:
        job = self.post("exports", **request)
        return self.api.get(f"jobs/{job['id']}/files/{self.finish(job)['file']}")

    def export(self, **request: Any) -> list[dict[str, str]]:
        return list(csv.DictReader(self.download(**request).text.splitlines()))

    def settle(self) -> None:
        self.wait_until(lambda: not self.get("jobs", active=True)["total"])

    def wait(self, job: dict[str, Any], until: Any = None, timeout_s: float = 240) -> dict[str, Any]:
        """The job, once it has ended or meets a condition."""
        wait_s = 0 if until else 10

        def settled() -> dict[str, Any] | None:
            now = self.get(f"jobs/{job['id']}", wait=wait_s)
            return now if now["state"] in ("done", "failed", "cancelled") or (until and until(now)) else None

        return self.wait_until(settled, timeout_s)

    @staticmethod
    def wait_until(condition: Any, timeout_s: float = 240) -> Any:
        started = time.monotonic()
        while not (value := condition()):
            assert time.monotonic() - started < timeout_s, "Waited too long."
            time.sleep(min(0.1, 0.003 + (time.monotonic() - started) / 20))
        return value

    def finish(self, job: dict[str, Any]) -> dict[str, Any]:
        job = self.wait(job)
        assert job["state"] == "done", f"{job['message']}\n{self.log.read_text()}"
        return job["result"]


def serving(folder: Path, *options: str) -> Iterator[Service]:
    """The body of a fixture: a station with simulated devices, which must log no traceback."""
    with Service(folder / "workspace", "--simulate", *options) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()
