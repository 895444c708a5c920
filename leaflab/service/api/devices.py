from typing import Literal

from fastapi import APIRouter

from leaflab.service.requests import Device
from leaflab.service.station import CurrentStation, Station
from leaflab.workspace import Job

router = APIRouter(prefix="/devices", tags=["devices"])


class Camera(Device):
    kind: Literal["camera"] = "camera"


class DeviceState(Device):
    state: Literal["unchecked", "ready", "busy", "unavailable"]
    identity: str | None
    """Make and model."""
    problem: str | None


@router.get("")
def list_devices(station: CurrentStation) -> list[DeviceState]:
    """The configured devices, with the result of their last check."""
    return [
        _state(station, Device.model_validate({"kind": kind, "name": name}))
        for kind, names in station.devices
        for name in names
    ]


def _state(station: Station, device: Device) -> DeviceState:
    state, identity, problem = "unchecked", None, None
    if device.need in station.device_checks:
        check = station.jobs.get(station.device_checks[device.need])
        if check.state == "done":
            state, identity = "ready", check.result["identity"]
        elif check.state == "failed":
            state, problem = "unavailable", check.message
    if device.need in station.runner.needs_in_use():
        state = "busy"
    return DeviceState.model_validate(
        {**dict(device), "state": state, "identity": identity, "problem": problem}
    )


@router.post("/check", status_code=202)
def check_device(station: CurrentStation, device: Device) -> Job:
    """Open a device, to learn its make and model or what is wrong."""
    job = station.submit("devices.check", device, station.queue_of(device))
    station.device_checks[device.need] = job.id
    return job


@router.post("/preview", status_code=202)
def preview_camera(station: CurrentStation, camera: Camera) -> Job:
    """Update the job's file `frame.jpg` for two minutes, or until another job needs the camera."""
    return station.submit("devices.preview", camera, station.queue_of(camera))
