"""Converting spectrometer files to one table of spectra."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from imaging import InputError, Spectra, check_output, output_path
from imaging.tables import Unit, id_key, read_spectrum_file, stack_spectra, write_spectra
from leaflab.workflows.arguments import check_csv_name


@dataclass(frozen=True)
class Conversion:
    spectra: Spectra
    notes: tuple[str, ...]
    refusals: tuple[str, ...]
    """Why each file that was left out could not be read."""


def convert_spectra(paths: Sequence[Path], out: Path, unit: Unit | None = None) -> Conversion:
    """Write the spectra of these files, and of the files in these folders, to one CSV."""
    check_csv_name(out)
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path, out)))
    check_output(out, inputs=files)
    read: dict[Path, Spectra] = {}
    notes: list[str] = []
    refusals = []
    for file in files:
        try:
            read[file], file_notes = read_spectrum_file(file, unit)
            notes += file_notes
        except InputError as refusal:
            refusals.append(str(refusal))
    if not read:
        raise InputError("\n".join(refusals) or f"There are no files in {paths[0]}.")
    spectra = stack_spectra(_with_distinct_ids(read))
    with output_path(out, inputs=files) as temporary:
        write_spectra(temporary, spectra)
    return Conversion(spectra, tuple(notes), tuple(refusals))


def _files_at(path: Path, out: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    return sorted(file for file in files if file.resolve() != out.resolve())


def _with_distinct_ids(read: dict[Path, Spectra]) -> list[Spectra]:
    """If a file shares an id with another, put the file's name before each of its ids."""
    files_with_id = Counter(key for spectra in read.values() for key in {*map(id_key, spectra.ids)})
    files_with_name = Counter(file.name for file in read)
    parts = []
    for file, spectra in read.items():
        if any(files_with_id[id_key(name)] > 1 for name in spectra.ids):
            label = file.name if files_with_name[file.name] == 1 else str(file)
            ids = tuple(label if name == file.stem else f"{label}:{name}" for name in spectra.ids)
            spectra = replace(spectra, ids=ids)
        parts.append(spectra)
    return parts
