"""Where the pictures of measured sheets are cached."""

import hashlib
from pathlib import Path

from leaflab.workspace import Measurement, Workspace

PICTURE_SIDE, THUMBNAIL_SIDE = 4096, 320


def picture_key(measurement: Measurement) -> str:
    """The cache key. It ignores the outlines, so that a correction needs no new picture."""
    options = measurement.options.for_locating().model_dump_json(exclude_defaults=True)
    looks = f"{measurement.capture} {measurement.calibration} {options}"
    return hashlib.sha256(looks.encode()).hexdigest()[:32]


def picture_path(workspace: Workspace, measurement: Measurement, side: int) -> Path:
    return workspace.cache / "pictures" / f"{picture_key(measurement)}-{side}.jpg"


def is_drawn(path: Path) -> bool:
    """Cached pictures are not flushed to the disk, so a power cut may leave an empty file."""
    return path.exists() and path.stat().st_size > 0
