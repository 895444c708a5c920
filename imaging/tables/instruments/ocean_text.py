"""Text exports of Ocean Optics' OOIBase32, SpectraSuite, OceanView and Jaz."""

import re
from dataclasses import replace

from imaging.tables.delimited import read_delimited
from imaging.tables.reflectance import MAX_FRACTION, Unit, refuse_other_quantity, unknown_unit
from imaging.tables.samples import Samples
from imaging.tables.source import Source
from imaging.tables.spectra_columns import spectra_down

_MARKER = ">>>>>"
# The second pattern is for translated headers: a line that says yes (dark), then one that says no
# (reference).
_NO_REFERENCE = re.compile(
    r"Reference Spectrum Present: No|: (?!no\b|non\b|nein\b)\S+\n[^:\n]*r.f.ren[^:\n]*: (no|non|nein)\b",
    re.IGNORECASE,
)
_STATED_POINTS = re.compile(r"pixel[^:\n]{0,60}: *([0-9]{1,9})", re.IGNORECASE)


def read(source: Source, unit: Unit | None) -> Samples | None:
    markers = [number for number, line in enumerate(source.lines) if line.lstrip('" ').startswith(_MARKER)]
    if not markers:
        return None
    header = "\n".join(filter(None, source.lines[: markers[0]]))
    # The first line and the file extension name the program's measuring mode.
    refuse_other_quantity(source.path, header.partition("\n")[0] + " " + source.path.suffix)
    if _NO_REFERENCE.search(header):
        raise source.error(
            "it was taken without a white reference, so it holds raw counts or irradiance, not "
            "reflectance. Measure again in reflectance mode."
        )
    table = read_delimited(source, markers[0] + 1, markers[1] if len(markers) > 1 else None)
    spectra = spectra_down(replace(table, usual_mark=","), unit or "percent")
    if spectra is None:
        raise source.error(
            "its first column is not wavelengths in nm. Export it with wavelengths on the x axis."
        )
    if (stated := _STATED_POINTS.search(header)) and len(table) < int(stated[1]):
        raise source.error(
            f"it has {len(table)} of its {stated[1]} points, so it is incomplete. Copy it again."
        )
    # Not every header names the mode, and absorbance values are as small as the percentages of a deep black.
    middle = spectra.values[:, len(table) // 3 : len(table) * 2 // 3 + 1]
    if (
        unit is None
        and 100 * middle.max() < MAX_FRACTION
        and not re.search("refl|transm", header + source.path.name, re.I)
    ):
        raise unknown_unit(source.path, "its values are so small that they may be absorbance.")
    return Samples(spectra.ids, spectra=spectra)
