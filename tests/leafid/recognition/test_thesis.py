import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafid.recognition.examples import Example
from leafid.recognition.thesis import fit_thesis, key_images
from leafid.thesis_ratios import thesis_ratios

KITE = np.array([[-120, 0], [-40, 60], [160, 0], [-40, -35]])


def drawn(points, degrees=0):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    canvas = np.zeros((400, 400), np.uint8)
    return cv2.fillPoly(canvas, [np.rint(points @ turn + 200).astype(np.int32)], 1).view(bool)


def examples(**ratios):
    rows = [(species, values) for species, leaves in ratios.items() for values in leaves]
    return [
        Example(n, species, str(n), {"ratios": np.array(values)}) for n, (species, values) in enumerate(rows)
    ]


def test_ratios_of_an_ellipse():
    angles = np.linspace(0, 2 * np.pi, 200)
    ratios = thesis_ratios(drawn(np.column_stack([160 * np.cos(angles), 80 * np.sin(angles)]), 25))
    assert list(ratios.values()) == pytest.approx([0.5, np.pi / 4, 0.5, 1, 1], abs=0.015)


@given(st.floats(0, 360), st.sampled_from([1, -1]))
def test_ratios_ignore_turning_and_mirroring(degrees, side):
    assert thesis_ratios(drawn(KITE * [1, side], degrees)) == pytest.approx(
        thesis_ratios(drawn(KITE)), abs=0.025
    )


def test_mbsas_keeps_one_central_image_for_each_cluster():
    points = np.array([[centre + offset] * 5 for centre in (0.1, 0.5, 0.9) for offset in (-0.02, 0, 0.02)])
    keys = key_images(points)
    assert {key // 3 for key in keys} == {0, 1, 2}
    assert len(keys) < 5


def test_the_first_stage_rules_out_a_nearer_species_and_falls_back_to_all():
    model = fit_thesis(
        examples(
            near=[[0.40, 0.7, 0.4, 0.9, 0.9], [0.41, 0.7, 0.4, 0.9, 0.9]],
            inside=[[0.50, 0.7, 0.4, 0.5, 0.5], [0.51, 0.7, 0.4, 0.5, 0.5]],
        )
    )

    def nearest(ratios, **options):
        distances = model.images.key_distances(np.array(ratios), **options)
        return model.species[model.images.key_labels[distances.argmin()]]

    assert nearest([0.5, 0.7, 0.4, 0.9, 0.9], two_stages=False) == "near"
    assert nearest([0.5, 0.7, 0.4, 0.9, 0.9]) == "inside"
    assert nearest([0.9, 0.1, 0.1, 0.9, 0.9]) == "near"


def test_the_thesis_names_simulated_leaves(library, specimen):
    for species in ("lanceolate", "lobed"):
        first = library.identify_specimen(specimen(species, 100), method="thesis").candidates[0]
        assert first.species == species
        assert set(first.references) <= {leaf.id for leaf in library.leaves(species)}
