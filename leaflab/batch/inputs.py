"""Listing the images in the files and folders that a user gives, each with a unique name."""

import os
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imaging
from imaging import LEDGER, InputError

FilePath = str | os.PathLike
ImagePaths = FilePath | Iterable[FilePath]
"""One file or folder, or several."""

_MAX_STEM_BYTES = 200
_RESULT_FOLDERS = ("masks", "rectified", "labels")


@dataclass(frozen=True, slots=True)
class ImageInput:
    path: Path
    name: str
    """Its name in tables: its path inside the given folder, with more folders if that is not unique."""
    stem: str
    """The unique name of its output files, without an extension."""
    page: int | None = None

    def read(self) -> "imaging.Image":
        return imaging.read_image(self.path, self.page)


class Inputs(list[ImageInput]):
    """The images, with a count by extension of the other files that were skipped."""

    def __init__(self, other_files: Counter[str]) -> None:
        self.other_files = other_files

    @property
    def notes(self) -> list[str]:
        if not (count := self.other_files.total()):
            return []
        kinds = ", ".join(f"{number} {kind}" for kind, number in self.other_files.most_common())
        files = "1 file that is not an image" if count == 1 else f"{count} files that are not images"
        return [f"Skipped {files}: {textwrap.shorten(kinds, 200, placeholder=' and others')}."]


def collect_images(paths: ImagePaths, *, skip: Path | Iterable[Path | None] | None = None) -> Inputs:
    """List the given files and the images under the given folders. Each page of a TIFF or PDF is an image.

    A missing file is kept in the list, so that it is reported as a failure. `skip` is one or more folders not
    to search, such as the output folder.
    """
    named = [Path(os.path.abspath(path)) for path in as_paths(paths)]  # noqa: PTH100 - resolving would rename links
    if named and not any(path.exists() for path in named):
        raise InputError(f"{named[0]}: There is no such file or folder. Check the name.")
    skipped = {folder.resolve() for folder in ([skip] if isinstance(skip, Path) else skip or ()) if folder}
    others: set[Path] = set()
    found_in = {
        file: path.parent if file == path else path
        for path in named
        for file in _files(path, skipped, others)
    }
    inputs = Inputs(
        Counter(file.suffix.lower() or "with no extension" for file in sorted(others - found_in.keys()))
    )
    files = list(found_in)
    if not files:
        where = ", ".join(map(str, named)) or "an empty list"
        advice = "leaflab reads TIFF, PNG, JPEG, HEIC, RAW and scanned PDF."
        raise InputError(" ".join([f"There are no images in {where}.", *inputs.notes, advice]))

    names = _names(found_in)
    stem_counts = Counter(_folded(file.stem) for file in files)
    taken = {stem for stem, count in stem_counts.items() if count == 1}
    for file, name in zip(files, names, strict=True):
        shared = stem_counts[_folded(file.stem)] > 1
        stem = _unique_stem(name.replace("/", "__").replace(".", "_"), taken) if shared else file.stem
        pages = imaging.count_pages(file)
        if pages == 1:
            inputs.append(ImageInput(file, name, stem))
            continue
        for page in range(1, pages + 1):
            inputs.append(ImageInput(file, f"{name}#{page}", _unique_stem(f"{stem}_page{page}", taken), page))
    return inputs


def as_paths(given: ImagePaths) -> list[Path]:
    is_several = (
        isinstance(given, Iterable) and not isinstance(given, FilePath) and not hasattr(given, "shape")
    )
    paths: list[Any] = list(given) if is_several else [given]  # type: ignore[arg-type]
    for path in paths:
        if not isinstance(path, FilePath):
            raise InputError(
                f"A batch takes the names of files and folders, not {type(path).__name__}. For a picture in "
                "memory, use `measure_sheet`, `identify_image` or `segment`."
            )
    return list(map(Path, paths))


def _files(path: Path, skipped: set[Path], others: set[Path]) -> Iterator[Path]:
    """Yield the images. Other files are added to `others`."""
    if not path.is_dir():
        yield path
        return
    for entry in sorted(path.iterdir()):
        if entry.name.startswith((".", "__MACOSX", "@eaDir")) or entry.suffix == ".bak":
            continue
        if not entry.is_dir():
            if (entry.is_file() or not entry.exists()) and imaging.looks_like_image(entry):
                yield entry
            elif entry.name not in ("Thumbs.db", "desktop.ini"):
                others.add(entry)
            continue
        real = entry.resolve()
        is_loop = entry.is_symlink() and any(real == above.resolve() for above in entry.parents)
        holds_results = real in skipped or (entry.name in _RESULT_FOLDERS and (path / LEDGER).exists())
        if not is_loop and not holds_results:
            yield from _files(entry, skipped, others)


def _names(found_in: dict[Path, Path]) -> list[str]:
    short = {file: file.relative_to(folder).as_posix() for file, folder in found_in.items()}
    counts = Counter(short.values())
    repeated = [file for file, name in short.items() if counts[name] > 1]
    root = os.path.commonpath(repeated) if repeated else ""
    names = (file.relative_to(root).as_posix() if counts[name] > 1 else name for file, name in short.items())
    return [os.fsencode(name).decode(errors="backslashreplace") for name in names]


def _unique_stem(stem: str, taken: set[str]) -> str:
    """Shorten and number the stem as needed, and add it to `taken`."""
    stem = os.fsencode(stem)[-_MAX_STEM_BYTES:].decode(errors="ignore")
    candidate, number = stem, 1
    while _folded(candidate) in taken:
        number += 1
        candidate = f"{stem}_{number}"
    taken.add(_folded(candidate))
    return candidate


def _folded(stem: str) -> str:
    """Many file systems do not tell names apart by letter case or by how accents are composed."""
    return unicodedata.normalize("NFC", stem).casefold()
