"""Spectrometers' own file formats, recognised by their content."""

from imaging.tables.instruments import asd, avantes, cxf, field_text, jcamp, ocean_text, procspec, spc
from imaging.tables.reflectance import Unit
from imaging.tables.samples import Samples
from imaging.tables.source import Source
from imaging.viewing import Viewing


def read_instrument_file(
    source: Source, unit: Unit | None, viewing: Viewing | None = None, *, one_condition: bool
) -> Samples | None:
    """Return the file's measurements, or None if it is in none of these formats.

    `unit` applies where the file states none. `viewing` overrides the illuminant stated for Lab colours.
    """
    if source.is_zip:
        return procspec.read(source)
    if spc.matches(source):
        return spc.read(source, unit)
    if asd.matches(source):
        return asd.read(source)
    if avantes.matches(source):
        return avantes.read(source)
    if cxf.matches(source):
        return cxf.read(source, viewing, one_condition=one_condition)
    if jcamp.matches(source):
        return jcamp.read(source, unit)
    return field_text.read(source) or ocean_text.read(source, unit)
