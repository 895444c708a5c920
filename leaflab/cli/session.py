"""`leaflab calibrate session` and `leaflab calibrate verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from leaflab.cli.app import calibrate_app
from leaflab.cli.console import progress, say
from leaflab.cli.options import (
    Cal,
    CalOut,
    FlatField,
    GlareScan,
    Model,
    Network,
    Tile,
    assignments,
    camera_controls,
)

ScannerName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A name from `leaflab devices`, or a URL. Use auto if only one is attached, and sim for a "
        "simulator.",
    ),
]
CameraName = Annotated[str | None, typer.Option(metavar="NAME", help="A camera to use instead of a scanner.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a scanner option or a camera control, as in `leaflab capture`. May be repeated.",
    ),
]


@calibrate_app.command()
def session(
    out: CalOut,
    spectrometer: Annotated[
        str, typer.Option(metavar="NAME", help="A name from `leaflab devices`, auto or sim.")
    ],
    scanner: ScannerName = None,
    camera: CameraName = None,
    model: Model = "default",
    chips: Annotated[int, typer.Option(metavar="N", help="How many chips to measure.")] = 126,
    glare: GlareScan = None,
    tile: Tile = None,
    dpi: Annotated[int, typer.Option(metavar="N", help="The scanner's resolution.")] = 300,
    settings: Settings = None,
    flat_field: FlatField = None,
    network: Network = False,
) -> None:
    """Calibrate step by step with a spectrometer and colour chips.

    You scan pages of chips, such as an NCS atlas, and then measure the chips that leaflab chooses. Every
    reading is saved at once. To continue after stopping, run the same command again.

    Example: leaflab calibrate session --scanner sim --spectrometer sim -o scanner.cal
    """
    from acquisition import ScanSettings
    from imaging.tables import read_spectra
    from leaflab.cli.guide import guide_operator, watch_simulation
    from leaflab.workflows.calibrate.glare import measure_glare
    from leaflab.workflows.session import open_session

    with open_session(
        out,
        spectrometer=spectrometer,
        scanner=scanner,
        camera=camera,
        model=model,
        chips=chips,
        glare=measure_glare(glare) if glare else None,
        tile=read_spectra(tile) if tile else None,
        scan_settings=ScanSettings(dpi=dpi, options=dict(assignments(settings))),
        network=network,
        **_camera_options(camera, settings, flat_field),
    ) as opened:
        try:
            result = watch_simulation(opened) if opened.operator else guide_operator(opened)
        except (KeyboardInterrupt, typer.Abort):
            say(
                f"\nStopped with {len(opened.journal.record.readings)} readings saved. Run the same command "
                "to continue."
            )
            raise typer.Exit(1) from None
    for line in result.summary:
        say(line)


@calibrate_app.command()
def verify(
    calibration: Cal,
    scanner: ScannerName = None,
    camera: CameraName = None,
    settings: Settings = None,
    flat_field: FlatField = None,
    network: Network = False,
) -> None:
    """Check that a calibration from a session is still accurate.

    First place any page of chips from that session on the scanner or under the camera. No spectrometer is
    needed. The exit code is 1 if the check fails.

    Example: leaflab calibrate verify scanner.cal --scanner sim
    """
    from calibration import load_calibration
    from leaflab.workflows.session.verify import capture_page, verify_calibration

    loaded = load_calibration(calibration)
    with progress("Scanning") as report:
        options = _camera_options(camera, settings, flat_field)
        image = capture_page(
            loaded,
            scanner=scanner,
            camera=camera,
            options=dict(assignments(settings)),
            progress=report,
            network=network,
            **options,
        )
    verdict = verify_calibration(loaded, image)
    print(verdict.summary)
    if not verdict.holds:
        raise typer.Exit(1)


def _camera_options(
    camera: str | None, settings: list[str] | None, flat_field: Path | None
) -> dict[str, Any]:
    from imaging import read_image

    return {
        "controls": camera_controls(settings) if camera else None,
        "flat_field": read_image(flat_field) if flat_field else None,
    }
