"""A session's progress on disk, from which it resumes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from calibration import Chips
from calibration.chips import PageChip
from calibration.glare import Glare
from imaging import WAVELENGTHS, InputError, LeaflabError, Setting, Spectra, atomic_path

VERSION = 1
_PROGRESS, _LOCK, _PICTURE = "progress.json", "lock", "next.jpg"
_OWN_FILES = ("page-*.jpg", _PICTURE, ".*.part.*")

Reflectance = Annotated[list[float], Field(min_length=len(WAVELENGTHS), max_length=len(WAVELENGTHS))]


class Setup(BaseModel):
    """What must stay the same from a session's first reading to its last."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    device: str
    spectrometer: str
    glare: Glare | None = None
    tile: Reflectance | None = None


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    version: int = VERSION
    setup: Setup
    settings: dict[str, Setting] = {}
    pages: tuple[tuple[PageChip, ...], ...] = ()
    all_scanned: bool = False
    readings: dict[str, Reflectance] = {}
    """By chip id, in the order taken."""
    skipped: frozenset[str] = frozenset()
    errors: dict[int, float] = {}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for number, page in enumerate(self.pages, start=1):
            if any(chip.page != number or len(chip.corners) != 4 for chip in page):
                raise ValueError(f"a chip is out of place on page {number}")
        if not self.readings.keys() <= self.chips().keys():
            raise ValueError("a reading belongs to no chip")
        return self

    def chips(self) -> dict[str, PageChip]:
        """The usable chips, by id."""
        return {chip.id: chip for page in self.pages for chip in page if not chip.problem}

    def unread(self) -> list[PageChip]:
        return [
            chip for id, chip in self.chips().items() if id not in self.readings and id not in self.skipped
        ]

    def pairs(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The RGB and the spectrum of each chip that has been read."""
        chips = self.chips()
        rgb = np.reshape([chips[id].rgb for id in self.readings], (-1, 3))
        return rgb, np.reshape(list(self.readings.values()), (-1, len(WAVELENGTHS)))

    def measured(self) -> Chips:
        rgb, spectra = self.pairs()
        return Chips.from_spectra(rgb, Spectra(tuple(self.readings), WAVELENGTHS, spectra))


class _Versioned(BaseModel):
    version: int


class Journal:
    """The record changes only through `update`, which returns once the change is safely on disk."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self.folder = folder
        self.record = read_record(folder) if (folder / _PROGRESS).exists() else Record(setup=setup)
        self.is_finished = False
        fixed = Setup.model_fields if self.record.readings else ("device", "glare")
        if changed := [name for name in fixed if getattr(setup, name) != getattr(self.record.setup, name)]:
            raise InputError(
                f"The session in {folder} was started with another {' and '.join(changed)}. "
                "Use the same to continue, or delete that folder to start again."
            )
        self.record = self.record.model_copy(update={"setup": setup})

    def update(self, **changes: Any) -> None:
        record = self.record.model_copy(update=changes)
        with atomic_path(self.folder / _PROGRESS) as temporary:
            temporary.write_text(record.model_dump_json(), encoding="utf-8")
        self.record = record

    def page_picture(self, page: int) -> Path:
        return self.folder / f"page-{page}.jpg"

    @property
    def next_picture(self) -> Path:
        return self.folder / _PICTURE


def read_record(folder: Path) -> Record:
    content = (folder / _PROGRESS).read_bytes()
    try:
        if _Versioned.model_validate_json(content).version > VERSION:
            raise InputError(
                f"A newer leaflab started the session in {folder}. Upgrade leaflab to continue it."
            )
        return Record.model_validate_json(content)
    except ValidationError as error:
        raise InputError(
            f"{folder / _PROGRESS} is damaged: {error.errors()[0]['msg']}. Move it away to start again."
        ) from None


def settings_so_far(out: Path) -> dict[str, Setting]:
    """The capture settings of the unfinished session for this calibration, if there is one."""
    folder = journal_folder(out)
    return read_record(folder).settings if (folder / _PROGRESS).exists() else {}


def journal_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.session")


@contextmanager
def open_journal(out: Path, setup: Setup) -> Iterator[Journal]:
    """Open and lock the journal for this calibration. It is deleted once the calibration is written."""
    folder = journal_folder(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(
            f"{folder} is a file, and the session keeps its progress there. Choose another output."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise LeaflabError(f"Another session is making {out}. Stop it, or choose another output.") from None
    journal = None
    try:
        with lock:
            journal = Journal(folder, setup)
            try:
                yield journal
            finally:
                if _can_be_deleted(journal):
                    _remove(folder, _PROGRESS, *_OWN_FILES, _LOCK)
    finally:
        if journal and _can_be_deleted(journal):
            with suppress(OSError):  # the folder holds other files
                folder.rmdir()


def _can_be_deleted(journal: Journal) -> bool:
    return journal.is_finished or not journal.record.pages


def _remove(folder: Path, *patterns: str) -> None:
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        # Windows cannot delete an open file: a picture in a viewer, or the lock, which deletes itself later.
        with suppress(PermissionError):
            path.unlink()
