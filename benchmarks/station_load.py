"""Many clients reading a large workspace while it is being measured again."""

import http.client
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from leaflab.workspace import Workspace, all_captures
from tests.station_rig.contents import add_sheet
from tests.station_rig.scenes import write_sheet
from tests.station_rig.service import Service

_LEAVES_A_SHEET = 8
_SPECIES = 200


def fill_workspace(service: Service, leaves: int) -> None:
    """Copy one measured A4 sheet, with other sizes, species and sample IDs."""
    path = service.folder.parent / "a4.png"
    write_sheet(path, dpi=300, count=_LEAVES_A_SHEET, size_mm=(210, 297))
    detail, chance, workspace = service.measure(path), random.Random(0), Workspace(service.folder)
    file, measurement = detail["original"]["file"], detail["measurement"]
    with workspace.transaction():
        for sheet in range(leaves // _LEAVES_A_SHEET - 1):
            rows = [
                leaf["row"]
                | {
                    "area_mm2": chance.uniform(100, 9000),
                    "species": f"Genus{chance.randrange(_SPECIES)} species",
                }
                for leaf in measurement["leaves"]
            ]
            add_sheet(
                workspace,
                file,
                rows,
                labels=measurement["labels"],
                width=measurement["width"],
                height=measurement["height"],
                sample=f"plot-{sheet // 5}",
                notes="Sun leaves",
            )


def time_requests(service: Service, clients: int, seconds: float) -> tuple[dict[str, list[float]], int]:
    """The seconds that each kind of request took, and how many sheets the batch measured meanwhile.

    Each client asks again the moment it is answered.
    """
    captures, leaves = (
        [sheet.id for sheet in all_captures(Workspace(service.folder))],
        service.get("leaves")["total"],
    )
    kinds = {
        "Leaves, any page": lambda pick: f"/api/leaves?offset={pick(leaves)}",
        "Leaves by area, any page": lambda pick: f"/api/leaves?sort=area_mm2&offset={pick(leaves)}",
        "Leaves of a species": lambda pick: f"/api/leaves?species=Genus{pick(_SPECIES)}+species",
        "Leaves by search": lambda pick: f"/api/leaves?search=plot-{pick(len(captures) // 5)}",
        "Sheets, any page": lambda pick: f"/api/captures?offset={pick(len(captures))}",
        "One sheet's detail": lambda pick: f"/api/captures/{captures[pick(len(captures))]}",
        "A page's HTML": lambda pick: "/results",
    }
    times: dict[str, list[float]] = defaultdict(list)

    def browse(seed: int) -> None:
        chance, connection = random.Random(seed), http.client.HTTPConnection("127.0.0.1", service.port)
        while (started := time.perf_counter()) < deadline:
            kind = chance.choice(list(kinds))
            connection.request(
                "GET", kinds[kind](chance.randrange), headers={"Authorization": f"Bearer {service.token}"}
            )
            response = connection.getresponse()
            assert response.read() and response.status == 200
            times[kind].append(time.perf_counter() - started)
        connection.close()

    batch = service.wait(service.post("measurements"), until=lambda job: job["done"] > 0)
    deadline = time.perf_counter() + seconds
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(browse, range(clients)))
    after = service.post(f"jobs/{batch['id']}/cancel")
    assert after["state"] == "cancelling", "the batch must outlast the clients"
    assert not after["result"]["failed"], after["result"]["failures"][0]
    return {kind: times[kind] for kind in kinds}, after["result"]["measured"] - batch["result"]["measured"]


def load_test(
    folder: Path, leaves: int = 100_000, clients: int = 20, seconds: float = 20
) -> tuple[dict[str, list[float]], int]:
    with Service(folder / "large") as service:
        fill_workspace(service, leaves)
        return time_requests(service, clients, seconds)
