"""What the routes share: the workspace, the configured devices, and the processes that do the work."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, UploadFile
from loky import cpu_count
from pydantic import BaseModel

from leaflab.service.requests import CHOICE_WORDS, MODEL_TYPES, Device, Models, SheetRequest, Upload, Uploaded
from leaflab.service.runner import Runner
from leaflab.service.uploads import move_upload, name_of
from leaflab.service.watch import FolderWatch
from leaflab.service.workers import Pool
from leaflab.workspace import Frozen, Job, JobQueue, NotFoundError, Workspace, usable

_SHORT_CALLS_AT_ONCE = 2


class Devices(Frozen):
    """The names of the only devices that the service will open."""

    scanner: tuple[str, ...] = ()
    camera: tuple[str, ...] = ()
    spectrometer: tuple[str, ...] = ()


class Station:
    def __init__(
        self, workspace: Workspace, devices: Devices, watch: Path | None = None, *, network: bool = False
    ) -> None:
        self.workspace = workspace
        self.devices = devices
        self.jobs = JobQueue(workspace)
        cores = cpu_count()
        self._pool = Pool(workspace, max_idle=_SHORT_CALLS_AT_ONCE + 1, network=network)
        self.runner = Runner(workspace, self._pool, cores)
        self.watch = FolderWatch(workspace, watch, self.import_picture) if watch else None
        self.device_checks: dict[str, int] = {}
        """The job that last checked each device since the service started."""
        self._short_calls = asyncio.Semaphore(_SHORT_CALLS_AT_ONCE)
        self._jobs_changed = asyncio.Event()
        self.is_stopping: Callable[[], bool] = lambda: False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ExitStack() as stack:
            if self.watch:
                stack.enter_context(self.watch.running())
            on_change = partial(asyncio.get_running_loop().call_soon_threadsafe, self._wake_waiters)
            stack.enter_context(self.runner.running(on_change))
            yield

    def _wake_waiters(self) -> None:
        self._jobs_changed.set()
        self._jobs_changed.clear()

    async def wait_for_job(self, job_id: int, seconds: float) -> Job:
        """The job as soon as it has ended, or as it is after this long."""
        deadline = time.monotonic() + seconds
        while (job := self.jobs.get(job_id)).is_active and not self.is_stopping():
            if (left_s := deadline - time.monotonic()) <= 0:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s):
                    await self._jobs_changed.wait()
        return job

    def submit(self, kind: str, request: BaseModel, *needs: str, repeatable: bool = False) -> Job:
        """Queue a job. If an identical one is waiting or running, return that one, unless `repeatable`."""
        submit = self.jobs.submit if repeatable else self.jobs.submit_once
        job = submit(kind, needs, request.model_dump(mode="json"))
        self.runner.wake()
        return job

    def queue_of(self, device: Device) -> str:
        """The name of a device's queue. A device that was not configured is refused."""
        if device.name not in getattr(self.devices, device.kind):
            raise NotFoundError(f"The station was not started with that {device.kind}.")
        return device.need

    def check_models(self, models: Models) -> None:
        for kind, entry_type in MODEL_TYPES.items():
            if (choice := getattr(models, kind)) not in CHOICE_WORDS:
                usable(self.workspace, entry_type, choice)

    def import_picture(self, function: str, *arguments: Any) -> Any:
        """Decode and record a picture in a worker. That worker is then preferred for measuring it."""
        with self._pool.borrow(function) as worker:
            taken = worker.call(function, *arguments)
            worker.sheet = taken.captures[-1] if taken else None
        self.runner.wake()
        return taken

    async def import_sheet(self, upload: UploadFile, request: SheetRequest, folder: str) -> Uploaded:
        return await self._import(
            upload, lambda *file: self.import_picture("intake.import_file", *file, request, folder)
        )

    async def import_file(self, function: str, upload: UploadFile) -> Any:
        return await self._import(upload, partial(self._pool.call, function))

    def store_input(self, upload: UploadFile) -> Upload:
        with self.workspace.inputs.draft(name_of(upload)) as draft:
            move_upload(upload, draft)
            return Upload(file=self.workspace.inputs.store(draft), name=name_of(upload))

    async def run_task(self, function: str, *arguments: Any, sheet: str | None = None) -> Any:
        """Run a short task in a worker and wait for its result, without making a job."""
        return await self._limited(partial(self._pool.call, function, *arguments, sheet=sheet))

    async def _import(self, upload: UploadFile, record: Callable[[Path, str], Any]) -> Any:
        """Check and record an uploaded file. A file that is refused is deleted."""
        with self.workspace.files.draft(name_of(upload)) as draft:
            move_upload(upload, draft)
            return await self._limited(partial(record, draft, name_of(upload)))

    async def _limited(self, call: Callable[[], Any]) -> Any:
        async with self._short_calls:
            return await asyncio.to_thread(call)


async def _station(request: Request) -> Station:
    return request.app.state.station


CurrentStation = Annotated[Station, Depends(_station)]
