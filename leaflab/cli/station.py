"""`leaflab serve`, `leaflab sync` and `leaflab workspace`."""

from pathlib import Path
from typing import Annotated

import typer

from imaging.errors import InputError
from leaflab.cli.app import app, group
from leaflab.cli.console import progress, say
from leaflab.cli.options import Network

DEFAULT_WORKSPACE = Path("leaflab-workspace")

WorkspaceFolder = Annotated[
    Path,
    typer.Option(
        "--workspace",
        metavar="DIR",
        envvar="LEAFLAB_WORKSPACE",
        help="The folder in which the station keeps its data.",
    ),
]
DeviceNames = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A name from `leaflab devices`. May be repeated.")
]

workspace_app = group("Back up, restore and check a station's folder.\n\nExample: leaflab workspace check")
app.add_typer(workspace_app, name="workspace")


@app.command()
def serve(
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Use a simulated scanner, camera and spectrometer.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", help="The port to listen on, or 0 for any free port."),
    ] = 8420,
    scanner: DeviceNames = None,
    camera: DeviceNames = None,
    spectrometer: DeviceNames = None,
    network: Network = False,
    watch: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Measure each picture that a scanning program saves in this folder."
        ),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    name: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST",
            help="A host name or address by which other computers reach this one. May be repeated.",
        ),
    ] = None,
) -> None:
    """Start the station, to use leaflab in a web browser.

    It prints the link to open. The station uses only the devices that you name here. Without any, it
    measures pictures that you upload, or that appear in the --watch folder.

    Example: leaflab serve --simulate
    """
    from leaflab import service

    def named(names: list[str] | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(names or []), *(["sim"] if simulate else [])]))

    def announce(link: str) -> None:
        say(f"Serving {workspace.resolve()}. Open this link, and press Ctrl-C here to stop.")
        if watch:
            say(f"Watching {watch.resolve()} for pictures.")
        if host not in ("127.0.0.1", "localhost", "::1"):
            say("This link is not encrypted. docs/station-setup.md says how to encrypt it with TLS.")
        print(link, flush=True)

    devices = service.Devices(scanner=named(scanner), camera=named(camera), spectrometer=named(spectrometer))
    service.serve(
        workspace,
        devices,
        host=host,
        port=port,
        names=name or [],
        watch=watch,
        network=network,
        announce=announce,
    )


@app.command()
def sync(
    target: Annotated[
        str,
        typer.Argument(
            metavar="URL_OR_FILE",
            help="The link that the lab's `leaflab serve` printed, or a .leafsync file to carry on a USB "
            "drive.",
        ),
    ],
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
    lab: Annotated[
        bool, typer.Option("--lab", help="Use this on the lab's computer, when you exchange by file.")
    ] = False,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="LEAFLAB_TOKEN", metavar="TEXT", help="The lab's access token, if it is not in the link."
        ),
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to keep trying if the connection fails.")
    ] = 20,
) -> None:
    """Exchange data between a field station and the lab.

    The station sends its pictures and results, and receives the lab's calibrations, libraries and lesion
    models. It is safe to stop and repeat at any time, even while the station is running.

    Example: leaflab sync /media/stick/field.leafsync
    """
    from leaflab.sync import sync_with_file, sync_with_service
    from leaflab.workspace import Workspace, database_errors

    is_link = target.lower().startswith(("http://", "https://"))
    if not is_link and Path(target).suffix != ".leafsync":
        raise InputError(
            "Give a link that starts with http:// or https://, or a file name that ends in .leafsync."
        )
    if is_link and lab:
        raise InputError("--lab is for an exchange by file. Over a network the lab runs `leaflab serve`.")
    with progress("Records") as report, database_errors(workspace):
        if not workspace.exists():
            say(
                f"Starting a new workspace in {workspace.resolve()}. To use another folder, give --workspace."
            )
        station = Workspace(workspace)
        if is_link:
            exchanged = sync_with_service(station, target, token=token, patience_s=patience, progress=report)
        else:
            exchanged = sync_with_file(station, Path(target), is_lab=lab, progress=report)
    say(f"Sent {exchanged.sent} records and received {exchanged.received}.")


@workspace_app.command()
def backup(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="The ZIP file to write.")],
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """Back up the workspace to one ZIP file.

    The station may keep running.

    Example: leaflab workspace backup /media/disk/station.zip
    """
    from leaflab import workspace as store

    with progress("Files") as report:
        store.backup(store.Workspace(workspace, create=False), archive, report)
    say(f"Wrote {archive}.")


@workspace_app.command()
def restore(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `leaflab workspace backup`.")],
    workspace: WorkspaceFolder = DEFAULT_WORKSPACE,
) -> None:
    """Unpack a backup into a new folder, and check it.

    Example: leaflab workspace restore station.zip --workspace restored
    """
    from leaflab import workspace as store

    with progress("Files") as report:
        inspection = store.restore(archive, workspace, report)
    say(f"Restored {inspection.records} records and {inspection.files} files to {workspace}.")


@workspace_app.command()
def check(workspace: WorkspaceFolder = DEFAULT_WORKSPACE) -> None:
    """Check that no record or file is missing or damaged.

    The exit code is 1 if there is a problem.

    Example: leaflab workspace check --workspace field
    """
    from leaflab import workspace as store

    with progress("Files") as report:
        inspection = store.check(store.Workspace(workspace, create=False), report)
    for problem in inspection.problems:
        print(problem)
    if inspection.problems:
        say(f"Problems found: {len(inspection.problems)}. Restore the last backup into a new folder.")
        raise typer.Exit(1)
    say(f"{inspection.records} records and {inspection.files} files are intact.")
