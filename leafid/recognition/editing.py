"""Changing a library. Features are stored, so a change only has to fit the classifiers again."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from imaging import InputError, Progress
from leafid.recognition.description import DESCRIPTION_VERSION, Description, Features, describe
from leafid.recognition.entries import Entry
from leafid.recognition.fingerprint import find_same_leaf
from leafid.recognition.names import clean_name, existing_name, matching_name
from leafid.recognition.packing import pack, unpack
from leafid.recognition.recogniser import fit_recogniser
from leafid.recognition.specimen import Specimen
from leafid.recognition.store import decoding, read_examples, read_settings, read_specimen, transaction
from leafid.recognition.thesis import fit_thesis

_LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class Addition:
    leaf: int
    """The id of the new leaf, or of the identical one that the library already had."""
    species: str
    """As the library spells it."""
    is_duplicate: bool = False
    same_leaf_as: int | None = None
    """An earlier image of what seems to be the same physical leaf."""


@contextmanager
def edit_library(path: Path, *, create: Features | None = None) -> Iterator["LibraryEditor"]:
    """Make changes that are all saved when the block ends, or none if it fails or the process dies.

    If the library does not exist, `create` makes it with those features.
    """
    path = Path(path)
    with transaction(path, write=True, create=create) as database:
        editor = LibraryEditor(database, path)
        yield editor
        editor._refit()


class LibraryEditor:
    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database, self._path = database, path
        self._outlined: dict[str, dict[int, Description]] = {}
        with decoding(path):
            self.features, is_current = read_settings(database)
        (self._removal,) = self._row("SELECT coalesce(max(removal), 0) + 1 FROM leaves")
        self._is_changed = False
        if not is_current:
            self.recompute(self.features)

    def add(self, species: str, entry: Entry, *, source: str = "", individual: str | None = None) -> Addition:
        """Add a leaf unless the library has this very picture. `individual` names the physical leaf."""
        if entry.features is not self.features:
            raise InputError(f"{self._path} uses {self.features} features, not {entry.features} ones.")
        digest = entry.digest
        twin = self._row("SELECT id, species, removal FROM leaves WHERE digest = ?", digest)
        if twin and twin[2] is None:
            return Addition(twin[0], twin[1], is_duplicate=True)
        species = self._ensure_species(species)
        earlier, match = self._outlined_leaves(species), None
        if earlier and "outline" in entry.description:
            index = find_same_leaf(entry.description, list(earlier.values()))
            match = None if index is None else list(earlier)[index]
        if individual is None:
            individual = (
                self._row("SELECT individual FROM leaves WHERE id = ?", match)[0] if match else digest
            )

        # A removed leaf that is added again keeps its number.
        row = twin[0] if twin else None, species, individual, source, digest
        leaf = self._change("REPLACE INTO leaves VALUES (?, ?, ?, ?, ?, NULL)", *row)
        self._change("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", leaf, *astuple(entry.packed))
        self._change("INSERT INTO descriptions (leaf, features) VALUES (?, ?)", leaf, pack(entry.description))
        if "outline" in entry.description:
            earlier[leaf] = entry.description
        return Addition(leaf, species, same_leaf_as=match)

    def remove_species(self, name: str) -> list[int]:
        """Stop using a species' leaves, and return their ids. They stay in the file, to be restored."""
        return self._set_removal(self._removal, "removal IS NULL AND species = ?", self._existing(name))

    def remove_leaf(self, leaf: int) -> None:
        """Stop using one leaf. It stays in the file, to be restored. A species goes with its last leaf."""
        self._set_removal(self._removal, "id = ?", self._existing_leaf(leaf))

    def restore_species(self, name: str) -> list[int]:
        """Bring back all the removed leaves of a species, and return their ids."""
        name = existing_name(name, self._names(removed=True), kind="removed species")
        return self._set_removal(None, "removal IS NOT NULL AND species = ?", name)

    def restore_leaf(self, leaf: int) -> None:
        self._set_removal(None, "id = ?", self._existing_leaf(leaf, removed=True))

    def undo_removal(self) -> list[int]:
        """Bring back the leaves that the latest edit removed, and return their ids."""
        (latest,) = self._row("SELECT max(removal) FROM leaves")
        if latest is None:
            raise InputError("The library has no removed leaves to restore.")
        return self._set_removal(None, "removal = ?", latest)

    def purge(self) -> int:
        """Delete the removed leaves permanently, and return how many there were."""
        self._database.execute("PRAGMA secure_delete = ON")
        count = self._database.execute("DELETE FROM leaves WHERE removal IS NOT NULL").rowcount
        self._drop_empty_species()
        return count

    def move_leaf(self, leaf: int, species: str) -> str:
        """Move one leaf to another species, which may be new. Return the library's spelling of it."""
        leaf, species = self._existing_leaf(leaf), self._ensure_species(species)
        self._change("UPDATE leaves SET species = ? WHERE id = ?", species, leaf)
        self._outlined.clear()
        return species

    def rename(self, old: str, new: str) -> None:
        """The new name may be the old one in another letter case, but not another species' name."""
        old, new = self._existing(old), clean_name(new)
        self._drop_empty_species()
        if other := matching_name(new, [name for name in self._names() if name != old]):
            raise InputError(f"The library already has '{other}'. To join the two species, merge them.")
        if unused := matching_name(new, [name for name in self._names(removed=True) if name != old]):
            self._join(unused, old)
        self._change("UPDATE species SET name = ? WHERE name = ?", new, old)
        self._outlined.clear()

    def merge(self, source: str, target: str) -> None:
        """Move all of one species' leaves, and its notes, into another."""
        source, target = self._existing(source), self._existing(target)
        if source == target:
            raise InputError(f"'{source}' cannot be merged into itself. Name two different species.")
        self._join(source, target)

    def annotate(self, name: str, *, common_name: str | None = None, notes: str | None = None) -> None:
        """Set a species' common name or notes. None keeps the present text."""
        texts = (text and text.encode(errors="replace").decode() for text in (common_name, notes))
        self._database.execute(
            "UPDATE species SET common_name = coalesce(?, common_name), notes = coalesce(?, notes) "
            "WHERE name = ?",
            (*texts, self._existing(name)),
        )

    def recompute(self, features: Features, progress: Progress | None = None) -> None:
        """Compute every leaf's features again from its stored picture."""
        self.features = features
        self._change(
            "UPDATE library SET features = ?, description_version = ?", features, DESCRIPTION_VERSION
        )
        leaves = self._database.execute("SELECT id FROM leaves").fetchall()
        for done, (leaf,) in enumerate(leaves, start=1):
            description = describe(self._specimen(leaf), features)
            self._change("REPLACE INTO descriptions (leaf, features) VALUES (?, ?)", leaf, pack(description))
            if progress:
                progress(done, len(leaves))

    def _refit(self) -> None:
        if not self._is_changed:
            return
        self._drop_empty_species()
        with decoding(self._path):
            examples = [example for example in read_examples(self._database) if example.description]
        self._change("DELETE FROM models")
        for method, fit in (("default", fit_recogniser), ("thesis", fit_thesis)):
            if examples and (model := fit(examples)):
                self._change("INSERT INTO models VALUES (?, ?)", method, pack(model))

    def _outlined_leaves(self, species: str) -> dict[int, Description]:
        if species not in self._outlined:
            query = (
                "SELECT id, features FROM leaves JOIN descriptions ON leaf = id "
                "WHERE species = ? AND removal IS NULL"
            )
            with decoding(self._path):
                leaves = {leaf: unpack(data) for leaf, data in self._database.execute(query, (species,))}
            self._outlined[species] = {leaf: groups for leaf, groups in leaves.items() if "outline" in groups}
        return self._outlined[species]

    def _specimen(self, leaf: int) -> Specimen:
        with decoding(self._path):
            return read_specimen(self._database, leaf)

    def _names(self, *, removed: bool = False) -> list[str]:
        """The species that have leaves in use, or those that have removed ones."""
        query = (
            "SELECT name FROM species WHERE EXISTS "
            "(SELECT 1 FROM leaves WHERE species = name AND (removal IS NOT NULL) = ?) ORDER BY name"
        )
        return [name for (name,) in self._database.execute(query, (removed,))]

    def _existing(self, name: str) -> str:
        return existing_name(name, self._names())

    def _ensure_species(self, name: str) -> str:
        """The library's spelling of a species, which is made if it is new."""
        name = clean_name(name)
        if self._row("SELECT 1 FROM leaves WHERE species = ? AND removal IS NULL", name):
            return name
        if found := matching_name(name, self._names()):
            return found
        self._drop_empty_species()
        if unused := matching_name(name, self._names(removed=True)):
            self._change("UPDATE species SET name = ? WHERE name = ?", name, unused)
        else:
            self._change("INSERT INTO species VALUES (?, '', '')", name)
        return name

    def _existing_leaf(self, leaf: int, *, removed: bool = False) -> int:
        row = 0 < leaf <= _LARGEST_ID and self._row("SELECT removal FROM leaves WHERE id = ?", leaf)
        if not row:
            raise InputError(f"The library has no leaf {leaf}. Check the number in the list of leaves.")
        if (row[0] is not None) != removed:
            raise InputError(f"Leaf {leaf} has {'not ' * removed}been removed.")
        return leaf

    def _set_removal(self, removal: int | None, condition: str, value: object) -> list[int]:
        leaves = self._database.execute(f"SELECT id FROM leaves WHERE {condition}", (value,)).fetchall()
        self._change(f"UPDATE leaves SET removal = ? WHERE {condition}", removal, value)
        self._outlined.clear()
        return sorted(leaf for (leaf,) in leaves)

    def _join(self, source: str, target: str) -> None:
        texts = [
            self._row("SELECT common_name, notes FROM species WHERE name = ?", name)
            for name in (target, source)
        ]
        common_name, notes = (
            "; ".join(dict.fromkeys(filter(None, pair))) for pair in zip(*texts, strict=True)
        )
        self.annotate(target, common_name=common_name, notes=notes)
        self._change("UPDATE leaves SET species = ? WHERE species = ?", target, source)
        self._drop_empty_species()
        self._outlined.clear()

    def _drop_empty_species(self) -> None:
        self._database.execute(
            "DELETE FROM species WHERE NOT EXISTS (SELECT 1 FROM leaves WHERE species = name)"
        )

    def _row(self, query: str, *values: object) -> tuple:
        return self._database.execute(query, values).fetchone() or ()

    def _change(self, statement: str, *values: object) -> int:
        self._is_changed = True
        return self._database.execute(statement, values).lastrowid or 0
