"""Named samples with device RGB, reference values or both, and joining them by id."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil, floor
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.spectra import Spectra
from imaging.tables.colour_columns import PRINTER_RGB, looks_printed
from imaging.tables.ids import id_key, list_ids
from imaging.tables.reference_white import D50Colours


@dataclass(frozen=True, eq=False)
class Samples:
    """Named samples. Each array has one row per id, and is None if the file lacks it."""

    ids: tuple[str, ...]
    rgb: NDArray | None = None
    """(n, 3) device RGB from 0 to 1."""
    spectra: Spectra | None = None
    lab: NDArray | None = None
    """(n, 3) CIELAB under D50."""
    rgb_max: float | None = None
    """The full scale of the RGB in the file."""
    locations: tuple[str, ...] | None = None
    """Alternative ids, such as a CGATS file's patch locations (A1), or row numbers."""
    positions: NDArray | None = None
    """The column and row of each patch on its card, where the table has columns of those names."""
    batch: str | None = None
    """The serial number or production date that a chart's reference states."""
    notes: tuple[str, ...] = ()
    """Messages for the user about how the file was read."""
    reference_de00: float = 0.0
    """The 90 % error bound of `lab` itself, such as after a change of illuminant."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int] | NDArray) -> Self:
        """The samples at these row numbers, or where this boolean array is true."""
        chosen = np.arange(len(self))[rows]
        return replace(
            self,
            ids=tuple(self.ids[row] for row in chosen),
            rgb=None if self.rgb is None else self.rgb[chosen],
            spectra=None if self.spectra is None else self.spectra.take(chosen),
            lab=None if self.lab is None else self.lab[chosen],
            positions=None if self.positions is None else self.positions[chosen],
            locations=self.locations and tuple(self.locations[row] for row in chosen),
        )

    def __repr__(self) -> str:
        held = [name for name in ("rgb", "lab", "spectra") if getattr(self, name) is not None]
        return f"Samples({len(self.ids)} with {', '.join(held)})"


def with_colours(samples: Samples, colours: D50Colours | None) -> Samples:
    if colours is None:
        return samples
    notes = samples.notes + colours.notes
    return replace(samples, lab=colours.lab, reference_de00=colours.conversion_de00, notes=notes)


def join_samples(samples: Samples, reference: Samples) -> Samples:
    """Match samples to the reference by id, and add its spectra and Lab. Unmatched ones are left out."""
    namings = product(*(filter(None, (side.ids, side.locations)) for side in (samples, reference)))
    names, reference_names = max(
        namings, key=lambda pair: len({*map(id_key, pair[0])} & {*map(id_key, pair[1])})
    )
    keys = [id_key(name) for name in reference_names]
    counts = Counter(keys)
    if repeated := [name for name in names if counts[id_key(name)] > 1]:
        raise InputError(f"The reference has more than one row for {list_ids(repeated)}. Keep one of each.")
    reference_row = {key: row for row, key in enumerate(keys)}
    found = np.array([id_key(name) in reference_row for name in names])
    if 2 * found.sum() < min(len(samples), len(reference)):
        raise InputError(
            f"Only {found.sum()} ids are in both the table ({list_ids(names, 3)}) and the reference "
            f"({list_ids(reference_names, 3)}). Check that the two files belong together."
        )
    notes = samples.notes + reference.notes
    if missing := [name for name, is_found in zip(names, found, strict=True) if not is_found]:
        notes += (f"Left out, because the reference does not have them: {list_ids(missing)}.",)
    kept = samples.take(found)
    if kept.rgb is not None and looks_printed(kept.rgb):
        raise InputError(f"The table cannot be used: {PRINTER_RGB}")
    matched = reference.take([reference_row[key] for key in map(id_key, names) if key in reference_row])
    spectra = matched.spectra and replace(matched.spectra, ids=kept.ids)
    return replace(
        kept, spectra=spectra, lab=matched.lab, notes=notes, reference_de00=reference.reference_de00
    )


def stack_spectra(parts: Sequence[Spectra]) -> Spectra:
    """Join spectra into one table. Different grids are resampled to whole nm over their common range."""
    grid = parts[0].wavelengths
    if not all(np.array_equal(part.wavelengths, grid) for part in parts):
        step = max(1, *(round(float(np.median(np.diff(part.wavelengths)))) for part in parts))
        first = ceil(max(part.wavelengths[0] for part in parts) / step)
        last = floor(min(part.wavelengths[-1] for part in parts) / step)
        if last <= first:
            raise InputError("The spectra have no range of wavelengths in common. Convert them separately.")
        grid = np.arange(first, last + 1.0) * step
        parts = [part.resample(grid) for part in parts]
    ids = tuple(sample_id for part in parts for sample_id in part.ids)
    return Spectra(ids, grid, np.vstack([part.values for part in parts]))
