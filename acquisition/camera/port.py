"""The camera driver's ports (see `acquisition.process`): for attached cameras, streams and recordings."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import cv2
from numpy.typing import NDArray

from acquisition.camera.averaging import Exposure, average_frames
from acquisition.camera.controls import (
    check_unchanged,
    is_locked,
    lock_controls,
    read_controls,
    restore_controls,
    set_size,
)
from acquisition.errors import DeviceLostError, DeviceNotFoundError, ReadingError
from acquisition.process.lock import device_lock
from imaging import InputError

VIDEO_DEVICES = Path("/sys/class/video4linux")
_MAX_CAMERAS = 6
_SETTLING_FRAMES = 20
_BUFFERED_FRAMES = 6  # V4L2 queues four, a fifth is being exposed, and a control acts one frame late
_CACHED_FRAMES = 1  # a stream often starts with an old, cached frame


@dataclass(frozen=True)
class CameraDescription:
    identity: str | None
    """None for a recording, which does not name its camera."""
    controls: Mapping[str, int] = field(default_factory=dict)
    found_controls: Mapping[str, int] = field(default_factory=dict)
    """The controls as they were before leaflab first opened the camera."""
    is_noisy: bool = False
    """Whether its frames always differ. If so, a repeated frame means that it has frozen."""


def attached_cameras() -> dict[int, str]:
    """Return camera names by index, without opening any. Empty except on Linux."""
    return {
        int(node.name.removeprefix("video")): (node / "name").read_text().strip()
        for node in sorted(VIDEO_DEVICES.glob("video*"))
        if (node / "index").read_text().strip() == "0"  # a camera's other nodes carry metadata
    }


def probe_cameras() -> dict[int, str]:
    """Find cameras on Windows and macOS by opening each index, since OpenCV cannot list them."""
    found = {}
    for index in range(_MAX_CAMERAS):
        with suppress(DeviceNotFoundError), _opened(index, cv2.CAP_ANY, "A camera"):
            found[index] = f"camera {index}"
    return found


class AttachedCameraPort:
    def __init__(
        self,
        cleanup: ExitStack,
        earlier: CameraDescription | None,
        *,
        index: int,
        controls: Mapping[str, int],
    ) -> None:
        attached = attached_cameras()
        if earlier and attached and attached.get(index) != earlier.identity:
            index = _replugged(attached, earlier)
        cleanup.enter_context(device_lock(f"camera {index}"))
        # On other systems the control values have other meanings, so they are not touched.
        has_v4l2 = sys.platform == "linux"
        if controls and not has_v4l2:
            raise InputError("Camera controls can be set only on Linux. Use the camera's own software.")
        backend = cv2.CAP_V4L2 if has_v4l2 else cv2.CAP_ANY
        self._capture = cleanup.enter_context(_opened(index, backend, f"Camera {index}"))
        found: Mapping[str, int] = {}
        if has_v4l2:
            # If an earlier process was killed, the camera still has that one's values.
            found = earlier.found_controls if earlier else read_controls(self._capture)
            cleanup.callback(restore_controls, self._capture, found)
        wanted = earlier.controls if earlier and is_locked(earlier.controls) else controls
        set_size(self._capture, wanted)
        _skip(self._capture, _SETTLING_FRAMES)
        locked = lock_controls(self._capture, wanted) if has_v4l2 else {}
        identity = attached.get(index, f"camera {index}")
        self.description = CameraDescription(identity, locked, found, is_noisy=True)

    def expose(self, count: int) -> Exposure:
        _skip(self._capture, _BUFFERED_FRAMES)
        exposure = _expose_live(self._capture, count)
        if is_locked(self.description.controls):
            check_unchanged(self._capture, self.description.controls)
        return exposure


class StreamPort:
    """Reconnects for each capture, because an open stream queues old frames without limit."""

    def __init__(
        self, _: ExitStack, earlier: CameraDescription | None, *, url: str, timeout_s: float
    ) -> None:
        self._url = url
        self._timeout_ms = round(1000 * timeout_s)
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise InputError(f"The stream's address cannot be read: {error}.") from None
        self._public_url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # no password
        self.description = earlier or CameraDescription(self._public_url, is_noisy=self._frames_differ())

    def expose(self, count: int) -> Exposure:
        timeouts = (
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            self._timeout_ms,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            self._timeout_ms,
        )
        with _opened(self._url, cv2.CAP_FFMPEG, f"The stream {self._public_url}", timeouts) as capture:
            _skip(capture, _CACHED_FRAMES)
            return _expose_live(capture, count)

    def _frames_differ(self) -> bool:
        try:
            return not self.expose(1).is_frozen
        except ReadingError:  # the operator may still be arranging the leaves
            return True


class RecordingPort:
    """Plays a video, or numbered images such as `frame_%03d.png`, in order."""

    def __init__(self, cleanup: ExitStack, earlier: CameraDescription | None, *, path: str) -> None:
        if earlier:
            raise InputError(f"{path} has stopped playing. Open it again to start from its first frame.")
        # The default backend would cut 16-bit images to 8 bits.
        backend = cv2.CAP_FFMPEG if Path(path).is_file() else cv2.CAP_IMAGES
        try:
            self._capture = cleanup.enter_context(_opened(path, backend, path))
        except DeviceNotFoundError:
            raise InputError(f"{path} is not a video or an image sequence that OpenCV can read.") from None
        self._path = path
        self.description = CameraDescription(None)

    def expose(self, count: int) -> Exposure:
        try:
            return average_frames(_frames(self._capture, count))
        except DeviceLostError:
            raise InputError(f"{self._path} has too few frames left.") from None


@contextmanager
def _opened(
    source: int | str, backend: int, label: str, parameters: tuple[int, ...] = ()
) -> Iterator[cv2.VideoCapture]:
    capture = cv2.VideoCapture(source, backend, parameters)
    try:
        if not capture.isOpened():  # OpenCV raises nothing
            raise DeviceNotFoundError(
                f"{label} cannot be opened: it is absent or busy. Check it and try again."
            )
        yield capture
    finally:
        capture.release()


def _expose_live(capture: cv2.VideoCapture, count: int) -> Exposure:
    # A damaged or frozen frame is found only by comparison, so at least two are read.
    return average_frames(_frames(capture, max(count, 2)), keep=count)


def _frames(capture: cv2.VideoCapture, count: int) -> Iterator[NDArray]:
    for _ in range(count):
        received, frame = capture.read()
        if not received:
            raise DeviceLostError("The camera stopped sending frames. Check its connection and try again.")
        yield cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB if frame.ndim == 2 else cv2.COLOR_BGR2RGB)


def _skip(capture: cv2.VideoCapture, count: int) -> None:
    for _ in range(count):
        if not capture.grab():
            raise DeviceLostError("The camera sends no frames. Close other programs that use it.")


def _replugged(attached: Mapping[int, str], earlier: CameraDescription) -> int:
    indices = [index for index, name in attached.items() if name == earlier.identity]
    if len(indices) != 1:
        raise DeviceNotFoundError(f"The camera '{earlier.identity}' is no longer attached. Plug it in again.")
    return indices[0]
