"""Two ways to open what a release stored, by its format version."""

import shutil
from pathlib import Path

from leaflab import workspace as store
from leaflab.sync import sync_with_file
from leaflab.workspace import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"


def restored(folder: Path, version: int) -> Workspace:
    store.restore(FIXTURES / f"workspace-v{version}.zip", folder / "restored")
    return Workspace(folder / "restored")


def synced(folder: Path, version: int) -> Workspace:
    lab = Workspace(folder / "lab")
    stick = shutil.copy(FIXTURES / f"station-v{version}.leafsync", folder / "stick.leafsync")
    sync_with_file(lab, stick, is_lab=True)
    return lab
