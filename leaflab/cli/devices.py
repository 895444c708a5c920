"""`leaflab devices` and `leaflab capture`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leaflab.cli.app import app, group
from leaflab.cli.console import progress, say
from leaflab.cli.options import FlatField, Json, Network, Tile, assignments, camera_controls

if TYPE_CHECKING:
    from acquisition import Inventory

capture_app = group(
    "Take a scan, a photo or a spectrum.\n\nExample: leaflab capture scan --device sim -o sheet.tif"
)
app.add_typer(capture_app, name="capture")

Device = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="A name from `leaflab devices`. Use auto if only one is attached, and sim or sim:MODEL for a "
        "simulator.",
    ),
]
ImageOut = Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .tif or .png to write.")]


Checked = Annotated[
    str | None, typer.Option(metavar="NAME", help="With --check: test only the devices that you name.")
]


@app.command()
def devices(
    as_json: Json = False,
    network: Network = False,
    models: Annotated[
        bool, typer.Option("--models", help="Also list the simulators of particular products.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Test the attached devices, and describe them in a file.")
    ] = False,
    scanner: Checked = None,
    spectrometer: Checked = None,
    camera: Checked = None,
    minutes: Annotated[
        float, typer.Option(metavar="N", help="With --check: how long to watch each lamp warm up.")
    ] = 5,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="With --check: the file to write.")
    ] = Path("device-check.json"),
) -> None:
    """List or test scanners, spectrometers and cameras.

    It also says what to install if a kind of device cannot be used.

    Example: leaflab devices
    """
    from leaflab.workflows.devices import list_devices

    given = {"scanner": scanner, "spectrometer": spectrometer, "camera": camera}
    named = {kind: name for kind, name in given.items() if name}
    if check:
        _check(named or _first_attached(network), out, minutes, network, as_json)
        return
    if named:
        raise typer.BadParameter("name a device only together with --check.", param_hint=f"--{min(named)}")
    inventory = list_devices(network, models=models)
    if as_json:
        print(json.dumps(asdict(inventory), indent=2))
        return
    rows = [("KIND", "NAME", "DEVICE"), *map(astuple, inventory.devices)]
    width = max(len(name) for _, name, _ in rows) + 2
    for kind, name, identity in rows:
        print(f"{kind:14}{name:{width}}{identity}")
    _say_problems(inventory)


@capture_app.command()
def scan(
    out: ImageOut,
    device: Device = "auto",
    dpi: Annotated[
        int,
        typer.Option(
            metavar="N", help="The resolution. If the scanner lacks it, the nearest suitable one is used."
        ),
    ] = 300,
    area: Annotated[
        str | None,
        typer.Option(
            metavar="LEFT,TOP,WIDTH,HEIGHT", help="The area to scan, in mm. [default: the whole glass]"
        ),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="8|16", help="Bits per channel. [default: 16 if the scanner has it]")
    ] = None,
    options: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Set an option of the scanner's SANE driver. May be repeated."
        ),
    ] = None,
    network: Network = False,
) -> None:
    """Scan in colour, with the scanner's automatic corrections off.

    Example: leaflab capture scan --device sim -o sheet.tif
    """
    from acquisition import Area, ScanSettings, resolution_note
    from leaflab.workflows.devices.capture import capture_scan

    rectangle = Area(*_four_numbers(area)) if area else None
    settings = ScanSettings(dpi=dpi, area=rectangle, depth=depth, options=dict(assignments(options)))
    with progress("Scanning") as report:
        image = capture_scan(device, out, settings, network=network, progress=report)
    size = f"{image.width} × {image.height} pixels"
    used_dpi, bits = (image.origin.settings[name] for name in ("resolution", "depth"))
    if note := resolution_note(dpi, image):
        say(note)
    say(f"Wrote {out}: {size}, {used_dpi} dpi, {bits} bits, from {image.origin.device}.")


@capture_app.command()
def photo(
    out: ImageOut,
    device: Device = "auto",
    frames: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many frames to average. [default: 4, or 1 from a file]"),
    ] = None,
    flat_field: FlatField = None,
    controls: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Set a camera control, such as exposure=156. May be repeated."
        ),
    ] = None,
) -> None:
    """Take a photo with exposure and white balance locked.

    The device may also be the URL of a video stream, or a file.

    Example: leaflab capture photo --device sim -o photo.tif
    """
    from leaflab.workflows.devices import is_simulated
    from leaflab.workflows.devices.capture import capture_photo

    image = capture_photo(
        device, out, frames=frames, flat_field=flat_field, controls=camera_controls(controls)
    )
    say(f"Wrote {out}: {image.width} × {image.height} pixels.")
    if image.origin.settings.get("locked") is False and not is_simulated(device):
        say("leaflab cannot lock this camera's exposure and white balance. Set them to manual in the camera.")


@capture_app.command()
def spectrum(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The .csv to write.")],
    device: Device = "auto",
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="NAME", help="The name of a sample to measure. May be repeated."),
    ] = None,
    tile: Tile = None,
) -> None:
    """Measure reflectance with a spectrometer.

    It asks for the white tile, then for darkness, then for each sample.

    Example: leaflab capture spectrum --device sim -o leaf.csv
    """
    from leaflab.workflows.devices import NO_NONLINEARITY, is_simulated
    from leaflab.workflows.devices.capture import capture_spectra

    readings = capture_spectra(device, out, ids or [out.stem], _wait_for_enter, tile=tile)
    noise = max(reading.noise for reading in readings)
    say(f"Wrote {out}. Spectra: {len(readings)}. Their noise is at most {noise:.4f} in reflectance.")
    if not readings[0].origin.settings["nonlinearity_corrected"]:
        say(NO_NONLINEARITY)
    if not tile and not is_simulated(device):
        say("The values are relative to the white tile. For absolute values, give its spectrum with --tile.")


def _say_problems(inventory: "Inventory") -> None:
    for problem in inventory.problems:
        say(f"{problem.kind.capitalize()}: {problem.message}")


def _first_attached(network: bool) -> dict[str, str]:
    """The name of the first device of each kind."""
    from leaflab.workflows.devices import is_simulated, list_devices

    inventory = list_devices(network)
    _say_problems(inventory)
    chosen = [device for device in inventory.devices if not is_simulated(device.name)]
    if not chosen:
        say("No real device was found, so only the simulated ones are checked.")
    names: dict[str, str] = {}
    for device in chosen or inventory.devices:
        if names.setdefault(device.kind, device.name) != device.name:
            say(f"{device.identity} is not checked. Check it with --{device.kind} '{device.name}'.")
    return names


def _check(names: dict[str, str], out: Path, minutes: float, network: bool, as_json: bool) -> None:
    from leaflab.workflows.devices.check.workflow import check_devices

    result = check_devices(names, out, _wait_for_enter, announce=say, minutes=minutes, network=network)
    print(out.read_text(encoding="utf-8") if as_json else "\n".join(result.report))
    say(f"{result.failures} of the checks failed." if result.failures else "Every check passed.")
    use = f" To simulate these devices, use the name sim:{out}" if result.described else ""
    say(f"Wrote {out}, which holds no serial numbers.{use}")
    if result.failures:
        raise typer.Exit(1)


def _wait_for_enter(task: str) -> None:
    typer.prompt(f"{task} Then press Enter", default="", show_default=False, prompt_suffix=". ", err=True)


def _four_numbers(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, width, height = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("give four numbers, such as 0,0,210,297.", param_hint="--area") from None
    return left, top, width, height
