import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imaging import InputError
from leafid.recognition import Features, Library, clean_name, edit_library, evaluate_library, make_entry
from leafid.recognition.description import DESCRIPTION_VERSION
from leafid.recognition.examples import Example, folds
from leafid.recognition.packing import pack, unpack
from leafid.recognition.store import read_examples, transaction

FIXTURE = Path(__file__).parents[2] / "fixtures" / "library_v1.lib"


def counts(path):
    return {species.name: species.leaf_count for species in Library.open(path).species}


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_rename_merge_and_remove(copy, specimen):
    with edit_library(copy) as editor:
        editor.rename("lobed", " 槲树  e\u0301 ")
        editor.annotate("lanceolate", common_name="willow", notes="by the river")
        editor.merge("lanceolate", "elliptic")
        editor.remove_species("serrate")
        editor.remove_leaf(1)
    changed = Library.open(copy)
    assert counts(copy) == {"elliptic": 7, "槲树 é": 4}
    assert (changed.species[0].common_name, changed.species[0].notes) == ("willow", "by the river")
    assert changed.identify_specimen(specimen("lobed", 100)).candidates[0].species == "槲树 é"


def test_letter_case_and_spaces_do_not_make_another_species(copy, entry):
    with edit_library(copy) as editor:
        editor.rename("LOBED", "Quercus robur")
        assert editor.add(" quercus\u00a0 ROBUR", entry("lobed", 100)).species == "Quercus robur"
        assert editor.move_leaf(1, "Quercusrobur") == "Quercus robur"
        editor.rename("serrate", "Serrate")
    assert counts(copy) == {"Quercus robur": 6, "Serrate": 4, "elliptic": 3, "lanceolate": 4}
    assert len(Library.open(copy).leaves("quercus robur")) == 6


def test_an_earlier_library_keeps_names_that_differ_in_case_until_they_are_merged(tmp_path):
    path = shutil.copy(FIXTURE, tmp_path)
    execute(path, "UPDATE species SET name = 'Lobed' WHERE name = 'lanceolate'")
    execute(path, "UPDATE leaves SET species = 'Lobed' WHERE species = 'lanceolate'")
    before = counts(path)
    assert before.keys() == {"Lobed", "lobed"}
    with edit_library(path) as editor:
        editor.merge("lobed", "Lobed")
    assert counts(path) == {"Lobed": sum(before.values())}


def test_removals_are_undone_latest_first_and_give_the_same_answers(copy, library, specimen):
    with edit_library(copy) as editor:
        editor.annotate("lobed", notes="by the river")
        editor.remove_leaf(9)
    with edit_library(copy) as editor:
        assert editor.remove_species("lobed") == [10, 11, 12]
        editor.remove_leaf(1)
    assert "lobed" not in Library.open(copy).models["default"].species
    assert [leaf.id for leaf in Library.open(copy).leaves(removed=True)] == [1, 9, 10, 11, 12]
    with edit_library(copy) as editor:
        assert [editor.undo_removal(), editor.undo_removal()] == [[1, 10, 11, 12], [9]]
    restored, query = Library.open(copy), specimen("lobed", 100)
    assert restored.leaves() == library.leaves() and restored.species[2].notes == "by the river"
    assert restored.identify_specimen(query) == library.identify_specimen(query)


def test_removed_leaves_follow_their_species_until_they_are_purged(copy, entry):
    with edit_library(copy) as editor:
        editor.remove_leaf(1)
        editor.merge("elliptic", "lanceolate")
        editor.remove_species("lobed")
        editor.rename("serrate", "Lobed")
        editor.restore_leaf(1)
        again = editor.add("oak", entry("lobed", 20), source="again.png")
        assert (again.leaf, again.species, again.is_duplicate) == (9, "oak", False)
    assert counts(copy) == {"Lobed": 4, "lanceolate": 8, "oak": 1}
    assert {leaf.species for leaf in Library.open(copy).leaves(removed=True)} == {"Lobed"}
    with edit_library(copy) as editor:
        assert editor.purge() == 3
    assert not Library.open(copy).leaves(removed=True) and b"lobed21.png" not in copy.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda editor: editor.rename("lobed", "Serrate"), "merge"),
        (lambda editor: editor.remove_leaf(1), "has been removed"),
        (lambda editor: editor.restore_leaf(2), "has not been removed"),
        (lambda editor: editor.restore_species("lobed"), "no removed species"),
        (lambda editor: editor.remove_species("lobbed"), "Did you mean 'lobed'"),
        (lambda editor: editor.merge("lobed", "lobed"), "itself"),
        (lambda editor: editor.remove_leaf(10**30), "no leaf"),
        (lambda editor: editor.rename("lobed", "Unknown"), "another name"),
    ],
)
def test_a_refused_change_undoes_the_whole_block(copy, change, message):
    before = copy.read_bytes()
    with pytest.raises(InputError, match=message), edit_library(copy) as editor:
        editor.remove_leaf(1)
        change(editor)
    assert copy.read_bytes() == before


def test_dying_in_the_middle_of_a_change_loses_nothing(copy, library):
    script = (
        "import os, sys; from leafid.recognition import edit_library\n"
        "with edit_library(sys.argv[1]) as editor:\n"
        "    editor.remove_species('lobed'); editor._refit(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, copy], check=False).returncode == 9
    assert copy.read_bytes() != library.path.read_bytes(), "the change should have reached the disk"
    assert counts(copy) == counts(library.path)


def test_duplicates_and_other_pictures_of_a_leaf_are_noticed(copy, entry, specimen):
    leaf = specimen("lobed", 20, dpi=150)
    mirrored = replace(leaf, lab=leaf.lab.swapaxes(0, 1).copy(), coverage=leaf.coverage.T.copy())
    with edit_library(copy) as editor:
        duplicate = editor.add("serrate", entry("lobed", 20))
        again = editor.add("lobed", make_entry(mirrored, Features.CLASSICAL))
        new = editor.add("lobed", entry("lobed", 100))
    assert (duplicate.is_duplicate, duplicate.species, duplicate.leaf) == (True, "lobed", 9)
    assert (again.same_leaf_as, new.same_leaf_as) == (9, None)
    assert evaluate_library(Library.open(copy)).individuals["lobed"] == 5


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("1234567")), max_size=30))
def test_folds_keep_a_physical_leaf_together_and_every_species_in_training(pairs):
    examples = [Example(number, *pair, {}) for number, pair in enumerate(pairs)]
    tried = []
    for kept, held in folds(examples):
        assert not {(e.species, e.individual) for e in kept} & {(e.species, e.individual) for e in held}
        assert {example.species for example in kept} == {species for species, _ in pairs}
        tried += held
    testable = [e for e in examples if len({leaf for species, leaf in pairs if species == e.species}) > 1]
    assert sorted(tried, key=lambda example: example.id) == testable


def test_evaluation_points_at_a_mislabelled_leaf(copy):
    with edit_library(copy) as editor:
        editor.move_leaf(9, "lanceolate")
    evaluation = evaluate_library(Library.open(copy))
    assert [(trial.leaf, trial.predicted) for trial in evaluation.suspects] == [(9, "lobed")]
    assert ("lanceolate", "lobed", 1) in evaluation.confusions
    assert evaluation.confusion[1].tolist() == [0, 4, 1, 0]
    assert "lobed" in evaluation.need_more_leaves


def test_evaluation_points_at_a_leaf_of_a_species_that_the_library_lacks(copy, entry):
    with edit_library(copy) as editor:
        stranger = editor.add("elliptic", entry("palmate", 100))
    suspects = evaluate_library(Library.open(copy)).suspects
    assert [(trial.leaf, trial.looks_like) for trial in suspects] == [(stranger.leaf, "unknown")]


@pytest.mark.parametrize("is_writable", [True, False])
def test_features_of_another_version_are_never_used(copy, specimen, monkeypatch, is_writable):
    execute(copy, "UPDATE library SET description_version = description_version - 1")
    execute(copy, "UPDATE descriptions SET features = x'00'")
    execute(copy, "UPDATE models SET model = x'00'")
    before = copy.read_bytes()
    monkeypatch.setattr("os.access", lambda path, _: is_writable or path != copy)  # root ignores modes
    opened = Library.open(copy)
    assert opened.identify_specimen(specimen("lobed", 100)).candidates[0].species == "lobed"
    assert (opened.path, len(opened.leaves())) == (copy, 16)
    assert evaluate_library(opened).accuracy() == 1
    assert (copy.read_bytes() != before) == is_writable


def test_features_change_only_with_their_version(tmp_path):
    """If this fails, raise DESCRIPTION_VERSION, so that stored libraries are recomputed. Then update it."""
    library = Library.open(shutil.copy(FIXTURE, tmp_path))
    with transaction(library.path) as database:
        description = read_examples(database)[-1].description
    sizes = {name: float(np.linalg.norm(values)) for name, values in description.items()}
    assert DESCRIPTION_VERSION == 12
    expected = {
        "pixels": 99.649,
        "form": 9.111,
        "margin": 35.679,
        "texture": 23.887,
        "veins": 47.685,
        "lightness": 11.131,
        "edge": 17.389,
        "ripples": 23.114,
        "colour": 5.302,
        "mottling": 15.34,
        "outline": 16.0,
        "markings": 1.0,
        "ratios": 1.603,
    }
    assert sizes == pytest.approx(expected, rel=2e-3)


def test_a_triangular_matrix_is_stored_in_half_the_space():
    matrix = np.triu(np.random.default_rng(0).random((40, 40), np.float32))
    assert len(pack(matrix)) < 0.55 * len(pack(matrix.T))
    assert np.array_equal(unpack(pack(matrix)), matrix)


def test_a_library_of_the_first_format_opens_and_is_recomputed(tmp_path, specimen):
    old = Library.open(shutil.copy(FIXTURE, tmp_path))
    assert [(each.name, each.common_name) for each in old.species] == [("lanceolate", ""), ("lobed", "ek")]
    assert old.identify_specimen(specimen("lobed", 100)).candidates[0].species == "lobed"


def test_a_library_of_the_second_format_keeps_its_removed_leaves(tmp_path):
    path = shutil.copy(FIXTURE.with_name("library_v2.lib"), tmp_path)
    (removed,) = Library.open(path).leaves(removed=True)
    with edit_library(path) as editor:
        assert editor.undo_removal() == [removed.id]
    assert Library.open(path).leaves() == Library.open(shutil.copy(FIXTURE, tmp_path)).leaves()


def test_a_library_of_0_3_0_opens_whole_and_names_leaves_as_it_did(tmp_path, specimen):
    """To keep the file small, the default method's classifier was deleted. An upgrade never reads it."""
    old = Library.open(shutil.copy(FIXTURE.with_name("library-0.3.0.lib"), tmp_path))
    assert counts(old.path) == {"elliptic": 3, "lobed": 3, "serrate": 3}
    assert (old.species[1].common_name, old.species[1].notes) == ("oak", "by the river")
    assert [leaf.source for leaf in old.leaves(removed=True)] == ["round1.png"]
    for name in counts(old.path):
        best = old.identify_specimen(specimen(name, 100)).candidates[0]
        assert best.species == name and best.probability > 0.95
    assert old.identify_specimen(specimen("lobed", 100), method="thesis").candidates[0].species == "lobed"
    assert all(old.identify_specimen(specimen(name, 100)).unknown for name in ("palmate", "strap"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 3"), "newer leaflab"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "not a leaflab library"),
        (lambda path: execute(path, "UPDATE models SET model = substr(model, 1, 999)"), "damaged"),
        (lambda path: execute(path, "UPDATE library SET features = 'other'"), "damaged"),
        (lambda path: execute(path, "CREATE VIEW endless AS SELECT 1"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (lambda path: path.write_text("species,count\n" * 99), "not a leaflab library"),
        (lambda path: path.unlink(), "no library"),
    ],
)
def test_other_files_are_refused(copy, damage, message):
    damage(copy)
    with pytest.raises(InputError, match=message):
        Library.open(copy)


def test_another_program_s_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.db"
    execute(path, "CREATE TABLE notes (text)")
    before = path.read_bytes()
    with pytest.raises(InputError):
        Library.create(path)
    assert path.read_bytes() == before


@given(st.data())
def test_a_flipped_byte_in_stored_features_is_caught(data):
    stored = bytearray(pack({"form": np.arange(9, dtype=np.float32)}))
    assert unpack(bytes(stored))["form"].tolist() == list(range(9))
    stored[data.draw(st.integers(0, len(stored) - 1))] ^= data.draw(st.integers(1, 255))
    with pytest.raises(ValueError, match="checksum"):
        unpack(bytes(stored))


@given(st.text(st.characters()))
def test_a_clean_name_is_stable_and_storable(text):
    with suppress(InputError):
        name = clean_name(text)
        assert name.encode() and name == name.strip()
        assert clean_name(name) == name


@pytest.mark.soak
def test_random_damage_never_gives_a_traceback(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "damaged.lib"
    refused = 0
    for _ in range(150):
        data = np.fromfile(FIXTURE, np.uint8)
        data[rng.integers(0, len(data), 40)] = rng.integers(0, 256, 40)
        data.tofile(path)
        try:
            library = Library.open(path)
            assert all(library.thumbnail(leaf.id) for leaf in library.leaves())
        except InputError:
            refused += 1
    assert refused
