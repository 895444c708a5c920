"""The layout of a command's `--help`."""

from typing import Any, ClassVar

from typer.core import TyperCommand


class Command(TyperCommand):
    sections: ClassVar[dict[str, tuple[str, ...]]] = {}
    """For a command with many options: each heading, with the parameters that are listed under it."""

    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        """Keep the example on one line, so that it can be copied."""
        text, marker, example = (self.help or "").partition("Example:")
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(f"{text}\b\n{marker}{example}")  # click does not wrap a paragraph after \b

    def format_options(self, ctx: Any, formatter: Any) -> None:
        heading_of = {name: heading for heading, names in self.sections.items() for name in names}
        rows: dict[str, list[tuple[str, str]]] = {
            name: [] for name in ("Arguments", "Options", *self.sections)
        }
        for parameter in self.get_params(ctx):
            if (row := parameter.get_help_record(ctx)) is None:
                continue
            if parameter.param_type_name == "argument":
                rows["Arguments"].append((row[0].split()[0], row[1]))  # without its Python type
            else:
                rows[heading_of.get(parameter.name or "", "Options")].append(row)
        for heading in filter(rows.get, rows):
            with formatter.section(heading):
                formatter.write_dl(rows[heading])
