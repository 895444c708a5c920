"""Replacing tables safely. If the new table lacks rows of the old one, a copy of the old one is kept."""

import csv
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from imaging import atomic_path, output_path, remove_output
from imaging.output import is_own_output

Writers = Mapping[str, Callable[[Path], None] | None]
"""For each file name, the function that writes it. None removes leaflab's earlier table of that name."""


class TableKeeper:
    """Writes the tables of one run. Its copies of old tables share a number, as in leaves.earlier-1.csv."""

    def __init__(self, folder: Path) -> None:
        self.kept: list[Path] = []
        self._folder = folder
        self._number = next(n for n in count(1) if not any(folder.glob(f"*.earlier-{n}.csv")))
        self._written: set[str] = set()

    def replace(self, writers: Writers, *, only_if_nothing_goes: bool = False) -> bool:
        """Write the tables, and return whether that was done.

        An unfinished run passes `only_if_nothing_goes`, so that it writes only if no old row would be lost.
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".part", dir=self._folder) as scratch:
            new = {name: Path(scratch, name) for name in writers}
            for name, write in writers.items():
                if write:
                    write(new[name])
            losing = [
                name
                for name in writers
                if name not in self._written and _loses_rows(self._folder / name, new[name])
            ]
            if losing and only_if_nothing_goes:
                return False
            for name in losing:
                self._keep(self._folder / name)
            for name, write in writers.items():
                if write:
                    with output_path(self._folder / name) as temporary:
                        new[name].replace(temporary)
                else:
                    remove_output(self._folder / name)
        self._written.update(writers)
        return True

    @property
    def notes(self) -> list[str]:
        names = ", ".join(path.name for path in self.kept)
        return (
            [f"The new tables lack some earlier rows, so the old tables were kept: {names}"] if names else []
        )

    def _keep(self, table: Path) -> None:
        self.kept.append(table.with_suffix(f".earlier-{self._number}.csv"))
        with atomic_path(self.kept[-1]) as copy:
            shutil.copy2(table, copy)


def _loses_rows(old: Path, new: Path) -> bool:
    """Whether a row of the old table would be gone or changed. New columns and a new order lose nothing."""
    if not is_own_output(old) or (new.exists() and _extends(new, old)):
        return False
    with open_rows(old) as old_rows:
        header = next(old_rows, [])
        left = {hash(tuple(row)) for row in old_rows}
    if not left or not new.exists():
        return bool(left)
    with open_rows(new) as new_rows:
        new_header = next(new_rows)
        if not set(header) <= set(new_header):
            return True
        old_cells = itemgetter(*map(new_header.index, header))
        left.difference_update(hash(old_cells(row)) for row in new_rows)
    return bool(left)


def _extends(new: Path, old: Path) -> bool:
    """A quick test for the usual case: the new table only adds rows below or columns to the right."""
    with new.open("rb") as longer, old.open("rb") as shorter:
        return all((line := longer.readline()) == was or line.startswith(was[:-1] + b",") for was in shorter)


@contextmanager
def open_rows(path: Path) -> Iterator[Iterator[list[str]]]:
    """The rows of a table that leaflab wrote, header first."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield csv.reader(file)
