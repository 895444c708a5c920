"""Reading a file as a table, RGB samples, a reference or spectra. The format is detected from the content."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import imaging
from imaging.errors import InputError
from imaging.spectra import Spectra
from imaging.tables.cgats import is_cgats, read_cgats
from imaging.tables.colour_columns import (
    PRINTER_RGB,
    looks_printed,
    read_colours,
    read_rgb,
    reference_columns,
    rgb_columns,
)
from imaging.tables.conditions import by_condition, split_conditions
from imaging.tables.delimited import read_delimited
from imaging.tables.instruments import cxf, read_instrument_file
from imaging.tables.reference_white import in_d50
from imaging.tables.reflectance import Unit
from imaging.tables.samples import Samples, join_samples, stack_spectra, with_colours
from imaging.tables.source import Source, file_error
from imaging.tables.spectra_columns import spectra_down
from imaging.tables.spectra_rows import spectra_across
from imaging.tables.table import Table
from imaging.tables.wavelengths import header_wavelengths
from imaging.tables.workbook import read_workbook
from imaging.viewing import Viewing


def read_table(path: Path | str) -> Table:
    """Read a CSV, .xlsx or CGATS file as text cells."""
    return _table(Source.read(Path(path)))


def read_samples(
    path: Path | str, rgb_max: float | None = None, *, default_rgb_max: float | None = None
) -> Samples:
    """Read a table of device RGB, scaled from 0 to 1. Any reference values in it are ignored.

    Full scale is `rgb_max`, or else what the format defines, or else `default_rgb_max`.
    """
    table = _rgb_table(Path(path))
    rgb, scale = read_rgb(table, rgb_max, default_rgb_max)
    if looks_printed(rgb) and (reference_columns(table) or header_wavelengths(table.header)):
        raise table.error(PRINTER_RGB)
    values = [*rgb_columns(table), *reference_columns(table), *header_wavelengths(table.header)]
    return replace(_named_rows(table, values), rgb=rgb, rgb_max=scale)


def read_reference(path: Path | str, *, illuminant: str | None = None) -> Samples:
    """Read spectra, Lab or XYZ from a table, an instrument file, or a folder of files named by sample.

    Lab and XYZ are converted to D50 and 2°. `illuminant`, such as `D65` or `D65/10`, overrides the one that
    the file states or implies.
    """
    path, viewing = Path(path), _viewing(illuminant)
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
        if not files:
            raise file_error(path, "the folder has no files.")
        spectra, notes = zip(*(read_spectrum_file(file, one_condition=True) for file in files), strict=True)
        named = zip(files, spectra, strict=True)
        stacked = stack_spectra(
            [replace(one, ids=(file.stem,)) if len(one) == 1 else one for file, one in named]
        )
        return _with_lab(path, Samples(stacked.ids, spectra=stacked, notes=sum(notes, ())))
    source = Source.read(path)
    reference = read_instrument_file(source, None, viewing, one_condition=True)
    if reference is None:
        table, conditions = split_conditions(_table(source))
        reference = by_condition(path, _reference_in(table, viewing), conditions, keep_one=True)
    reference = _with_lab(path, reference)
    if reference.lab is None:
        raise file_error(
            path, "it has no spectra, Lab or XYZ. Name columns by wavelength in nm, L,a,b or X,Y,Z."
        )
    return reference


def read_pairs(
    table: Path | str,
    reference: Path | str | None = None,
    rgb_max: float | None = None,
    *,
    default_rgb_max: float | None = None,
    illuminant: str | None = None,
) -> Samples:
    """Read a device's RGB for some colour chips, with their reference values, from one file or two.

    Args:
        table: `id,R,G,B` as CSV, .xlsx or CGATS. It may hold the reference values too.
        reference: The chips' spectra, Lab or XYZ, by the same ids.
        rgb_max: Full scale of the RGB, such as 255, where the format does not say.
        default_rgb_max: The same, to use only if the format does not say otherwise.
        illuminant: The white that the reference's Lab or XYZ is for, where the file does not say.

    Returns:
        `ids`, `rgb` from 0 to 1, `lab`, and `spectra` if there are any.

    Example:
        >>> leaflab.read_pairs("demo/chips_rgb.csv", "demo/chips_spectra.csv", rgb_max=255).rgb.shape[1]
        3
    """
    samples = read_samples(table, rgb_max, default_rgb_max=default_rgb_max)
    if reference is not None:
        return join_samples(samples, read_reference(reference, illuminant=illuminant))
    own = _with_lab(Path(table), _reference_in(_rgb_table(Path(table)), _viewing(illuminant)))
    if own.lab is None:
        raise file_error(
            Path(table), "it has RGB but no spectra, Lab or XYZ. Give a reference file after it."
        )
    return replace(own, rgb=samples.rgb, rgb_max=samples.rgb_max)


def read_spectra(path: Path | str) -> Spectra:
    """Read reflectance as fractions, at the file's own wavelengths."""
    return read_spectrum_file(Path(path))[0]


def read_spectrum_file(
    path: Path, unit: Unit | None = None, *, one_condition: bool = False
) -> tuple[Spectra, tuple[str, ...]]:
    """Return the file's spectra, and notes for the user. `unit` applies where the file states none."""
    source = Source.read(path)
    samples = read_instrument_file(source, unit, one_condition=one_condition)
    if samples is None:
        table, conditions = split_conditions(_table(source))
        samples = by_condition(path, _spectra_in(table, unit), conditions, keep_one=one_condition)
    if samples.spectra is None:
        raise file_error(
            path, "it has no spectra. Put wavelengths in nm across the header or down the first column."
        )
    return samples.spectra, samples.notes


def _table(source: Source) -> Table:
    if source.is_zip:
        return read_workbook(source)
    return read_cgats(source) if is_cgats(source) else read_delimited(source)


def _rgb_table(path: Path) -> Table:
    source = Source.read(path)
    if cxf.matches(source):
        raise source.error(PRINTER_RGB)
    return _table(source)


def _named_rows(table: Table, value_columns: Sequence[int]) -> Samples:
    second_name = table.find("sample loc", "sample name")
    if second_name is None and table.counts_rows:
        second_name = 0
    place, positions = [table.find("column", "col"), table.find("row")], None
    if place[0] is not None and place[1] is not None:
        with suppress(InputError):  # rows may be lettered
            positions = table.numbers([place[0], place[1]])
    return Samples(
        table.ids(value_columns),
        positions=positions,
        locations=None if second_name is None else table.text(second_name),
        batch=table.keywords.get("SERIAL") or table.keywords.get("PROD_DATE"),
    )


def _spectra_in(table: Table, unit: Unit | None = None) -> Samples:
    """The table's ids, and its spectra if it has any."""
    if spectra := spectra_across(table, unit):
        return replace(_named_rows(table, list(header_wavelengths(table.header))), spectra=spectra)
    colour_columns = rgb_columns(table) + reference_columns(table)
    if not colour_columns and (spectra := spectra_down(table, unit)):
        return Samples(spectra.ids, spectra=spectra)
    return _named_rows(table, colour_columns)


def _viewing(illuminant: str | None) -> Viewing | None:
    return None if illuminant is None else Viewing.parse(illuminant)


def _reference_in(table: Table, viewing: Viewing | None) -> Samples:
    samples = _spectra_in(table)
    colours = None if samples.spectra and not samples.spectra.missing_from() else read_colours(table)
    return with_colours(samples, None if colours is None else in_d50(colours, viewing))


def _with_lab(path: Path, samples: Samples) -> Samples:
    if samples.spectra is None:
        return samples
    spectra = samples.spectra
    if not (missing := spectra.missing_from()):
        return replace(samples, lab=imaging.spectra_to_lab(spectra.values, spectra.wavelengths))
    if samples.lab is None:
        raise file_error(path, f"its spectra {missing}. Measure the whole range.")
    note = f"{path}: its spectra {missing}. Only its Lab colours are used."
    return replace(samples, spectra=None, notes=(*samples.notes, note))
