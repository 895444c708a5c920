"""Writing CSV and CGATS. These writes are not atomic: wrap them in `imaging.output_path`."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby
from math import isfinite
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import imaging

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from imaging.spectra import Spectra

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_NEGATIVE = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_ROWS_PER_CHUNK = 2000


def write_csv(destination: Path | TextIO, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Write a table.

    None and NaN become empty cells, and text that looks like a formula gets an apostrophe.
    """
    with _opened(destination) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_csv_cell, header))
        writer.writerows(map(_csv_cell, row) for row in rows)


def write_columns(destination: Path | TextIO, columns: Mapping[str, "NDArray | list"]) -> None:
    """Like `write_csv`, but by column, and several times faster for long columns of floats."""
    count = len(next(iter(columns.values())))
    runs = [(is_float, list(run)) for is_float, run in groupby(columns.values(), _is_float_array)]
    with _opened(destination) as file:
        write_csv(file, list(columns), [])
        for start in range(0, count, _ROWS_PER_CHUNK):
            parts: list[Iterable[str]] = []
            for is_float, run in runs:
                cut = [column[start : start + _ROWS_PER_CHUNK] for column in run]
                parts += [_float_lines(cut)] if is_float else map(_text_cells, cut)
            file.writelines(",".join(cells) + "\n" for cells in zip(*parts, strict=True))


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
    """Write an input device's measurements for ArgyllCMS. `rgb` is (n, 3) from 0 to 1, and `lab` is D50."""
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


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `write_csv` puts before text that looks like a formula."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell


def _opened(destination: Path | TextIO) -> AbstractContextManager[TextIO]:
    if isinstance(destination, Path):
        return destination.open("w", encoding="utf-8", errors="backslashreplace", newline="")
    return nullcontext(destination)


def _is_float_array(column: object) -> bool:
    return hasattr(column, "dtype") and column.dtype.kind == "f"


def _float_lines(columns: Sequence["NDArray | list"]) -> list[str]:
    import numpy as np

    block = np.column_stack(columns) + 0.0
    line = ",".join(["%.7g"] * len(columns)) + "\n"
    text = (line * len(block)) % tuple(np.where(np.isfinite(block), block, np.nan).ravel().tolist())
    return text.replace("nan", "").splitlines()


def _text_cells(column: "NDArray | list") -> Iterable[str]:
    cells = column if isinstance(column, list) else column.tolist()
    texts = {cell: _csv_cell(cell) for cell in set(cells)}
    quoted = {
        cell: '"' + text.replace('"', '""') + '"'
        for cell, text in texts.items()
        if _NEEDS_QUOTES.search(text)
    }
    return map((texts | quoted).__getitem__, cells)


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) and not _NEGATIVE.fullmatch(value) else value
    if isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, Integral)):
        return f"{float(value) + 0.0:.7g}" if isfinite(value) else ""
    return str(value) if isinstance(value, Integral) else _csv_cell(str(value))


def _cgats_cell(value: object) -> str:
    if isinstance(value, Real):
        return str(value) if isinstance(value, Integral) else f"{float(value):.6f}"
    return '"' + " ".join(str(value).splitlines()).replace('"', '""') + '"'
