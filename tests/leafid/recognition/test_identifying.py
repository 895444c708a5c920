import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from imaging import Image, Region, lab_converter, paint_labels
from leafid.recognition import Features, Library, cut_specimen, edit_library, make_entry, whole_picture
from leafid.recognition.classifier import fit_classifier, similarity_of_species, unit_rows
from leafid.recognition.description import describe
from leafid.recognition.metric import COLOUR_GROUPS
from leafid.recognition.results import rank_species
from leafid.recognition.specimen import Kind
from leaflab.workflows.species.identify import identify_image
from leaflab.workflows.species.library import add_to_library
from simulators.phone_photos import phone_photo

KNOWN = ("elliptic", "lanceolate", "lobed", "serrate")


def grey(image, region, _):
    picture = Image(np.dstack([image.pixels[..., 1]] * 3), is_grey=True)
    return picture, region, lab_converter(picture)


def silhouette(image, region, _, ink=0):
    mask = paint_labels([region], image.height, image.width) > 0
    picture = Image(np.dstack([np.where(mask, ink, 255 - ink).astype(np.uint8)] * 3))
    return picture, region, lab_converter(picture)


def best(library, image, region, to_lab, **options):
    (answer,) = library.identify(image, [region], to_lab, **options)
    return "unknown" if answer.unknown else answer.candidates[0].species


@pytest.mark.parametrize("species", KNOWN)
@pytest.mark.parametrize(
    "options", [{}, {"rotation": 133}, {"dpi": 60}, {"dpi": 250}, {"petioles": False}], ids=str
)
def test_pose_resolution_and_petiole_do_not_change_the_answer(library, scan, species, options):
    assert best(library, *scan(species, 100, **options)) == species


@pytest.mark.parametrize("species", KNOWN)
def test_grey_and_silhouette_queries_against_a_colour_library(library, scan, species):
    leaf = scan(species, 100)
    forms = [grey(*leaf), silhouette(*leaf), silhouette(*leaf, ink=255)]
    assert [cut_specimen(*form).kind for form in forms] == [Kind.GREY, Kind.SILHOUETTE, Kind.SILHOUETTE]
    answers = [library.identify_specimen(cut_specimen(*form)) for form in forms]
    assert [answer.candidates[0].species for answer in answers] == [species] * 3
    assert not any(answer.unknown for answer in answers)


def test_a_library_may_mix_colour_grey_and_silhouettes(tmp_path, scan):
    forms = {"elliptic": lambda *leaf: leaf, "lobed": grey, "serrate": silhouette}
    with edit_library(tmp_path / "mixed.lib", create=Features.CLASSICAL) as editor:
        for species, form in forms.items():
            for seed in (0, 1):
                editor.add(species, make_entry(cut_specimen(*form(*scan(species, seed))), Features.CLASSICAL))
    mixed = Library.open(tmp_path / "mixed.lib")
    for species in forms:
        assert mixed.identify_specimen(cut_specimen(*scan(species, 100))).candidates[0].species == species


def test_turning_a_leaf_over_hardly_moves_its_features(specimen):
    leaf, other = specimen("serrate", 100), specimen("serrate", 30)
    turned = replace(leaf, lab=leaf.lab[:, ::-1].copy(), coverage=leaf.coverage[:, ::-1].copy())
    original, mirrored, sibling = (describe(each, Features.CLASSICAL) for each in (leaf, turned, other))
    for group in COLOUR_GROUPS:
        moved, apart = (np.linalg.norm(original[group] - each[group]) for each in (mirrored, sibling))
        assert moved < apart / 2, group


def test_phone_photos_against_a_clean_library(library, scan):
    photos = [phone_photo(scan(species, 100)[0], np.random.default_rng(1)) for species in KNOWN]
    assert tuple(identify_image(library, photo)[0]["candidates"][0]["species"] for photo in photos) == KNOWN


@pytest.mark.parametrize("species", ["palmate", "round", "strap"])
def test_other_species_are_unknown_but_still_get_candidates(library, specimen, species):
    answer = library.identify_specimen(specimen(species, 100))
    assert answer.unknown
    assert len(answer.candidates) == len(KNOWN)
    assert sum(candidate.probability for candidate in answer.candidates) < 0.5


def test_references_are_the_most_similar_leaves_of_the_candidate(library, specimen):
    first, *others = library.identify_specimen(specimen("lobed", 22)).candidates
    assert first.references[0] == next(leaf.id for leaf in library.leaves() if leaf.source == "lobed22.png")
    for candidate in (first, *others):
        assert set(candidate.references) <= {leaf.id for leaf in library.leaves(candidate.species)}
    assert (
        max(cv2.imdecode(np.frombuffer(library.thumbnail(first.references[0], 64), np.uint8), 1).shape) == 64
    )


def test_libraries_of_no_species_and_of_one(tmp_path, specimen, entry):
    path = tmp_path / "new.lib"
    nothing = Library.create(path).identify_specimen(specimen("lobed", 100))
    assert nothing.unknown and not nothing.candidates
    with edit_library(path) as editor:
        for seed in (20, 21, 22, 23):
            editor.add("lobed", entry("lobed", seed))
    single = Library.open(path)
    assert not single.identify_specimen(specimen("lobed", 100)).unknown
    assert single.identify_specimen(specimen("lanceolate", 100)).unknown


def test_a_library_travels_without_its_file(copy, scan):
    travelled = pickle.loads(pickle.dumps(Library.open(copy)))
    copy.unlink()
    assert best(travelled, *scan("lobed", 100)) == "lobed"


def test_classical_features_cannot_name_a_picture_without_an_outline(library, scan):
    image, _, to_lab = scan("lobed", 100)
    assert not library.identify_specimen(whole_picture(image, to_lab)).candidates


@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))), st.sampled_from([1, 9]))
def test_any_mask_gives_finite_features(mask, zoom):
    mask = np.kron(mask, np.ones((zoom, zoom), bool))
    mask[0, 0] = True
    image = Image(np.random.default_rng(0).integers(0, 256, (*mask.shape, 3), dtype=np.uint8))
    groups = describe(cut_specimen(image, Region.from_mask(mask), lab_converter(image)), Features.CLASSICAL)
    assert all(np.isfinite(values).all() for values in groups.values())


@given(arrays(float, st.integers(1, 9), elements=st.floats(-60, 60)))
def test_a_leaf_is_unknown_when_its_species_is_more_likely_absent_than_present(log_odds):
    answer = rank_species("abcdefghi", log_odds, 9, lambda _: np.empty(0))
    present = sum(candidate.probability for candidate in answer.candidates)
    assert present <= 1 + 1e-9
    assert answer.unknown == (present < 0.5) or present == pytest.approx(0.5)


@given(arrays(int, st.integers(1, 12), elements=st.integers(0, 3)))
def test_the_similarity_of_species_is_the_mean_cosine_between_their_leaves(labels):
    leaves = unit_rows(np.random.default_rng(0).random((len(labels), 5), np.float32))
    cosines = (leaves @ leaves.T)[labels[:, None] != labels]
    assert similarity_of_species(leaves, labels) == pytest.approx(
        cosines.sum() / max(len(cosines), 1), abs=1e-5
    )


def test_a_large_library_is_reduced_to_clusters_that_keep_each_shape_of_a_species():
    rng = np.random.default_rng(0)
    shapes = rng.standard_normal((400, 2, 100), np.float32)
    labels, shape = np.divmod(np.arange(3200) // 4, 2)
    leaves, queries = (
        unit_rows(shapes[labels, shape] + 0.3 * rng.standard_normal((3200, 100), np.float32))
        for _ in range(2)
    )
    classifier = fit_classifier(leaves, labels, 400)
    scores = classifier.scores(queries)
    assert len(classifier.centres) == 800
    assert np.array_equal(scores.argmax(axis=1), labels) and np.median(scores.max(axis=1)) > 0.7


def test_real_aspen_is_not_named_from_a_library_that_lacks_it(data_dir, tmp_path):
    swedish, path = data_dir / "leaves" / "swedish", tmp_path / "five.lib"
    names = ("02_acer", "04_quercus", "07_salix_alba_sericea", "10_sorbus_aucuparia", "15_fagus_sylvatica")
    for name in names:
        add_to_library(path, sorted((swedish / name).iterdir())[:5], species=name, jobs=1)
    library = Library.open(path)

    def answers(name):
        return [identify_image(library, file)[0] for file in sorted((swedish / name).iterdir())[20:30]]

    aspen = answers("08_populus_tremula")
    assert all(row["unknown"] and row["candidates"][0]["probability"] < 0.5 for row in aspen)
    assert sum(not row["unknown"] for row in answers("15_fagus_sylvatica")) >= 9
