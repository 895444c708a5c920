"""Stations that sync at once over a link that keeps breaking."""

import asyncio
import random
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from imaging import LeaflabError
from leaflab.sync import sync_with_service
from leaflab.workspace import LibraryEntry, Workspace, check
from tests.station_rig.contents import add_sheet, keep
from tests.station_rig.service import Service

_CHANCE_A_BLOCK = 0.04
_BLOCK_BYTES = 1 << 16
_MAX_RUNS = 2000


@dataclass(frozen=True)
class SyncAudit:
    records: int
    missing: int
    repeated: int
    breaks: int
    runs: int
    problems: int


@contextmanager
def breaking_link(port: int, breaks: Counter[str]) -> Iterator[int]:
    """Relay a new loopback port to this one, cutting requests and responses off at random."""
    chance, loop = random.Random(0), asyncio.new_event_loop()

    async def carry(source: asyncio.StreamReader, target: asyncio.StreamWriter, way: str) -> None:
        with suppress(OSError):
            while block := await source.read(_BLOCK_BYTES):
                if chance.random() < _CHANCE_A_BLOCK:
                    breaks[way] += 1
                    target.write(block[: chance.randrange(len(block))])
                    break
                target.write(block)
                await target.drain()
        target.close()

    async def relay(from_station: asyncio.StreamReader, to_station: asyncio.StreamWriter) -> None:
        from_lab, to_lab = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(from_station, to_lab, "request"), carry(from_lab, to_station, "response"))

    async def close() -> None:
        server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)


def record_ids(workspace: Workspace) -> list[str]:
    return [row[0] for row in workspace.database.execute("SELECT id FROM records")]


def sync_three_stations(folder: Path, lab: Service, sheets: int) -> SyncAudit:
    """Half of the runs give up at the first break, so that resuming is tried as well as retrying."""
    chance, breaks = random.Random(0), Counter[str]()
    stations = [Workspace(folder / f"field {number}") for number in range(3)]
    common = chance.randbytes(3 << 20)
    for station in stations:
        for content in (common, *(chance.randbytes(chance.randrange(3 << 20)) for _ in range(sheets - 1))):
            add_sheet(station, keep(station, content))
    at_lab = Workspace(lab.folder)
    library = at_lab.add(LibraryEntry(name="Flora", file=keep(at_lab, chance.randbytes(3 << 20))))
    expected = {record for workspace in (at_lab, *stations) for record in record_ids(workspace)}

    def sync(station: Workspace) -> int:
        for run in range(1, _MAX_RUNS):
            with suppress(LeaflabError):
                sync_with_service(
                    station, f"http://127.0.0.1:{port}", token=lab.token, patience_s=run % 2 * 0.2
                )
                return run
        raise AssertionError("the sync never got through")

    with breaking_link(lab.port, breaks) as port, ThreadPoolExecutor() as pool:
        runs = sum(pool.map(sync, stations))
    held = record_ids(at_lab)
    return SyncAudit(
        records=len(expected),
        missing=len(expected - set(held)) + sum(library not in record_ids(station) for station in stations),
        repeated=len(held) - len(expected & set(held)),
        breaks=breaks.total(),
        runs=runs,
        problems=sum(len(check(workspace).problems) for workspace in (at_lab, *stations)),
    )
