"""Writing CSV and CGATS. These are plain writes: results go through `imaging.output_path`."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import imaging

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from imaging.spectra import Spectra

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(destination: Path | TextIO, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """None and NaN become empty cells, and text that a spreadsheet would run gets an apostrophe."""
    with (
        destination.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        if isinstance(destination, Path)
        else nullcontext(destination)
    ) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_csv_cell, header))
        writer.writerows(map(_csv_cell, row) for row in rows)


def write_spectra(destination: Path | TextIO, spectra: "Spectra") -> None:
    rows = ([name, *values.tolist()] for name, values in zip(spectra.ids, spectra.values, strict=True))
    write_csv(destination, ["id", *spectra.wavelengths.tolist()], rows)


def write_cgats(
    path: Path,
    fields: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    kind: str = "CGATS.17",
    keywords: Mapping[str, object] | None = None,
) -> None:
    data = [" ".join(map(_cgats_cell, row)) for row in rows]
    lines = [kind, "", 'ORIGINATOR "leaflab"']
    for keyword, value in (keywords or {}).items():
        lines += [f'KEYWORD "{keyword}"', f"{keyword} {_cgats_cell(str(value))}"]
    lines += ["", f"NUMBER_OF_FIELDS {len(fields)}", "BEGIN_DATA_FORMAT", " ".join(fields), "END_DATA_FORMAT"]
    lines += ["", f"NUMBER_OF_SETS {len(data)}", "BEGIN_DATA", *data, "END_DATA", ""]
    path.write_text("\n".join(lines), encoding="utf-8")


def write_ti3(
    path: Path, ids: Sequence[str], rgb: "NDArray", lab: "NDArray", spectra: "Spectra | None" = None
) -> None:
    """An input device's measurements for ArgyllCMS, from RGB of 0 to 1."""
    fields = ["SAMPLE_ID", "RGB_R", "RGB_G", "RGB_B", "XYZ_X", "XYZ_Y", "XYZ_Z"]
    keywords: dict[str, object] = {
        "DEVICE_CLASS": "INPUT",
        "COLOR_REP": "XYZ_RGB",
        "ILLUMINATION_NAME": "D50",
    }
    blocks = [rgb, imaging.lab_to_xyz(lab)]
    if spectra is not None:
        even = spectra.resample()
        first, last = even.wavelengths[[0, -1]]
        keywords |= {
            "SPECTRAL_BANDS": len(even.wavelengths),
            "SPECTRAL_START_NM": first,
            "SPECTRAL_END_NM": last,
        }
        fields += [f"SPEC_{nm:.0f}" for nm in even.wavelengths]
        blocks.append(even.values)
    rows = (
        [name, *(100.0 * value for part in parts for value in part)]
        for name, *parts in zip(ids, *blocks, strict=True)
    )
    write_cgats(path, fields, rows, kind="CTI3", keywords=keywords)


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, Integral)):
        return f"{float(value) + 0.0:.7g}" if isfinite(value) else ""
    text = str(value)
    return f"'{text}" if not isinstance(value, Integral) and text.startswith(FORMULA_STARTS) else text


def _cgats_cell(value: object) -> str:
    if isinstance(value, Real):
        return str(value) if isinstance(value, Integral) else f"{float(value):.6f}"
    return '"' + " ".join(str(value).splitlines()).replace('"', '""') + '"'
