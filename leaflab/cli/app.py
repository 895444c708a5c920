"""The command groups. Command modules attach to them, and import heavy libraries only when run."""

from typing import Annotated, Any

import typer

from leaflab.cli.help import Command
from leaflab.version import VERSION


class _Group(typer.Typer):
    def command(self, name: str | None = None, **options: Any) -> Any:
        return super().command(name, **{"cls": Command, **options})


def group(help_text: str, *, add_completion: bool = False) -> typer.Typer:
    # Plain help, because loading rich to draw it would double the start-up time.
    return _Group(
        help=help_text,
        no_args_is_help=True,
        add_completion=add_completion,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


app = group(
    "Measure leaves with a calibrated scanner or camera.\n\nExample: leaflab measure scans/ -o results",
    add_completion=True,
)
calibrate_app = group(
    "Make and check colour calibrations.\n\nExample: leaflab calibrate chart chart.tif reference.txt -o "
    "scanner.cal"
)
app.add_typer(calibrate_app, name="calibrate")


def _print_version(wanted: bool) -> None:
    if wanted:
        print("leaflab", VERSION)
        raise typer.Exit


@app.callback()
def _common_options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass
