"""The station under load and under faults: python -m benchmarks.station [latency] [kills] [disk] [sync]."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import chosen_sections, print_table
from benchmarks.station_load import load_test
from tests.station_rig.faults import fill_the_disk, kill_under_load
from tests.station_rig.links import sync_three_stations
from tests.station_rig.service import Service


def _print_audit(title: str, audit: Any) -> None:
    counts = asdict(audit)
    print_table(title, [name.replace("_", " ") for name in counts], [list(counts.values())])


def latency(folder: Path) -> None:
    times, measured = load_test(folder)
    times["All"] = [seconds for each in times.values() for seconds in each]
    rows = [
        [kind, len(each), *np.rint(1000 * np.quantile(each, [0.5, 0.95])).astype(int)]
        for kind, each in times.items()
    ]
    title = f"20 clients and 100,000 leaves, while a batch measured {measured} sheets"
    print_table(title, ["Request", "Count", "Median ms", "95th percentile ms"], rows)


def kills(folder: Path) -> None:
    _print_audit("50 kills under load", kill_under_load(folder, kills=50))


def disk(folder: Path) -> None:
    if audit := fill_the_disk(folder):
        _print_audit("A full disk", audit)
    else:
        print("\nThe full disk was not tried: it needs Linux, and `unshare` for a small private file system.")


def sync(folder: Path) -> None:
    with Service(folder / "lab") as lab:
        _print_audit("Three stations over a breaking link", sync_three_stations(folder, lab, sheets=50))


def main() -> None:
    for section in chosen_sections(latency, kills, disk, sync):
        with tempfile.TemporaryDirectory() as folder:
            section(Path(folder))


if __name__ == "__main__":
    main()
