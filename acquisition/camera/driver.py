"""The camera driver."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from acquisition.camera.controls import is_locked
from acquisition.camera.flat_field import FlatField
from acquisition.camera.port import (
    AttachedCameraPort,
    RecordingPort,
    StreamPort,
    attached_cameras,
    probe_cameras,
)
from acquisition.errors import DeviceLostError, DeviceNotFoundError
from acquisition.process.link import Link, OpenPort
from acquisition.protocols import Camera, timestamp
from imaging import Image, InputError, Origin, read_image

_DEADLINE_S = 15.0
_LIVE_FRAMES, _MAX_FRAMES = 4, 256
_SLOWEST_FRAME_S = 1.0
_VIDEO_SUFFIXES = (".avi", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm")


@contextmanager
def connect_camera(
    name: str,
    *,
    controls: Mapping[str, int] | None = None,
    identity: str | None = None,
    deadline_s: float | None = None,
    isolated: bool = True,
) -> Iterator[Camera]:
    """Open a camera (by index, by part of its name, or `auto`), a stream's URL, a video or a photo.

    `controls` fixes exposure and similar settings. `identity` names a source that reports no make and model.
    With `isolated`, the driver runs in a child process that is killed after `deadline_s` without a reply.
    """
    deadline_s = deadline_s or _DEADLINE_S
    is_stream = "://" in name
    is_sequence = not is_stream and bool(re.search(r"%\d*d", name))  # in a URL, %3d is an escaped "="
    is_file = is_sequence or os.path.isfile(name)  # noqa: PTH113 (never raises)
    if controls and (is_stream or is_file):
        raise InputError(
            "Only an attached camera has controls. Set a stream's exposure in the camera itself."
        )
    open_port: OpenPort
    if is_stream:
        open_port = partial(StreamPort, url=name, timeout_s=deadline_s)
    elif not is_file:
        open_port = partial(AttachedCameraPort, index=_camera_index(name), controls=controls or {})
    elif Path(name).is_file() and Path(name).suffix.lower() not in _VIDEO_SUFFIXES:
        photo = read_image(Path(name))
        yield CorrectedCamera(photo.origin.device or name, lambda frames: photo)
        return
    else:
        open_port = partial(RecordingPort, path=name)
    environment = {
        # FFmpeg would send even a request for this computer's own stream to a web proxy.
        "no_proxy": f"127.0.0.1,localhost,{os.environ.get('no_proxy', '')}",
        "OPENCV_VIDEOIO_V4L_RANGE_NORMALIZED": "0",  # or controls would run from 0 to 1
    }
    with Link(
        "camera",
        open_port,
        deadline_s=deadline_s,
        environment=environment,
        isolated=isolated,
        dies_with_parent=is_stream or is_file,  # an attached camera's controls must be restored first
    ) as link:
        device = identity or link.description.identity
        yield CorrectedCamera(device or name, partial(_photograph, link, device, not is_file))


class CorrectedCamera:
    """A source of images, to which a flat field is applied once one has been taken."""

    def __init__(self, identity: str, photograph: Callable[[int | None], Image]) -> None:
        self.identity = identity
        self._photograph = photograph
        self._flat_field: FlatField | None = None

    def capture(self, *, frames: int | None = None) -> Image:
        if frames is not None and not 1 <= frames <= _MAX_FRAMES:
            raise InputError(f"Between 1 and {_MAX_FRAMES} frames can be averaged, not {frames}.")
        image = self._photograph(frames)
        return self._flat_field.correct(image) if self._flat_field else image

    def take_flat_field(self, image: Image | None = None) -> None:
        self._flat_field = FlatField.from_image(image or self._photograph(None))


def _photograph(link: Link, device: str | None, is_live: bool, frames: int | None) -> Image:
    frames = frames or (_LIVE_FRAMES if is_live else 1)
    with link.operation():
        captured_at = timestamp()
        exposure = link.call("expose", frames, extra_s=frames * _SLOWEST_FRAME_S)
        if exposure.is_frozen and link.description.is_noisy and exposure.pixels.std(axis=(0, 1)).any():
            raise DeviceLostError("The camera has frozen: it keeps sending the same frame. Try again.")
    controls = link.description.controls
    settings = {**controls, "depth": exposure.depth, "locked": is_locked(controls), "flat_field": False}
    origin = Origin(device=device, settings=settings, captured_at=captured_at, is_photo=True)
    return Image(exposure.pixels, origin=origin)


def _camera_index(name: str) -> int:
    if number := re.fullmatch(r"(?:/dev/video)?([0-9]{1,4})", name):
        return int(number[1])
    attached = attached_cameras() if sys.platform == "linux" else probe_cameras()
    matches = [index for index, model in attached.items() if name == "auto" or name.lower() in model.lower()]
    if len(matches) > 1:
        raise InputError(f"More than one camera fits '{name}'. `leaflab devices` lists their numbers.")
    if not matches:
        wanted = "is attached" if name == "auto" else f"or file is named '{name}'"
        raise DeviceNotFoundError(
            f"No camera {wanted}. Run `leaflab devices` to list the cameras, or use the name sim."
        )
    return matches[0]
