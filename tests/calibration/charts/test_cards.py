"""Cards other than the plain ColorChecker, built in or described by the user."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from calibration import fit_calibration
from calibration.charts import card_reference, colorchecker_reference, find_card, read_chart
from imaging import Image, read_image, srgb_to_lab
from imaging.tables import Samples, write_csv
from leaflab.workflows.locate import LocateOptions, locate_leaves
from simulators.chart_photos import Card, Shot, photograph

SMALL = Shot(size=(800, 600), turn=25, width=0.55)


@pytest.fixture
def argyll_reference():
    folder = Path("/usr/share/color/argyll/ref")
    if not folder.is_dir():
        pytest.skip("needs ArgyllCMS's reference files")
    return lambda name: card_reference(folder / name)


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("spydercheckr-24", "SpyderCheckr 24"),
        ("spydercheckr-48", "SpyderCheckr 48"),
        ("qpcard-201", "QPcard 201"),
    ],
)
def test_built_in_cards_are_told_apart(reference, name):
    image, centres = photograph(Card.framed(card_reference(reference)), SMALL)
    card = find_card(image)
    assert (card.layout.name, card.problem) == (name, None)
    np.testing.assert_allclose(card.centres, centres, atol=3)


@pytest.mark.parametrize(("wider", "narrowing"), [(-0.3, 1), (0.8, 1), (0, 0.85)])
def test_the_hinge_may_have_any_width_and_be_bent(wider, narrowing):
    card = Card.framed(card_reference("spydercheckr-48"))
    positions = card.positions.copy()
    positions[:24, 0] = (positions[:24, 0] + 2.3) * narrowing - 2.3 - wider
    image, centres = photograph(replace(card, positions=positions, patch_side=0.72), SMALL)
    found = read_chart(image, card.reference)
    assert (found.problem, len(found.samples)) == (None, 48)
    np.testing.assert_allclose(found.centres, centres, atol=3)


def test_a_user_describes_a_card_in_a_table(tmp_path):
    lab = srgb_to_lab(np.random.default_rng(0).uniform(0.15, 0.9, (30, 3)))
    rows = [[f"patch {number}", number % 6 + 1, number // 6 + 1, *lab[number]] for number in range(30)]
    write_csv(tmp_path / "card.csv", ["id", "column", "row", "L", "a", "b"], rows)
    reference = card_reference(tmp_path / "card.csv")
    image, centres = photograph(Card.framed(reference), SMALL)
    assert find_card(image) is None
    np.testing.assert_allclose(find_card(image, reference).centres, centres, atol=3)


@pytest.mark.parametrize("ids", ["C{:02}", "{}"])
def test_a_kit_or_counted_ids_still_describe_a_colorchecker(ids):
    extra = np.column_stack([np.linspace(20, 90, 26), np.zeros((26, 2))])
    lab = np.vstack([extra, colorchecker_reference().lab])
    image, centres = photograph(Card.framed(colorchecker_reference()), SMALL)
    chart = read_chart(image, Samples(tuple(ids.format(n + 1) for n in range(50)), lab=lab))
    assert chart.samples.ids[0] == ids.format(27)
    np.testing.assert_allclose(chart.centres, centres, atol=3)


@pytest.mark.parametrize(
    ("change", "oblong", "tilted"),
    [({}, False, False), ({"stretch": 0.75}, True, False), ({"tilt": 40}, False, True)],
)
def test_oblong_cells_are_told_from_tilt(change, oblong, tilted):
    image, centres = photograph(Card.framed(colorchecker_reference()), replace(SMALL, **change))
    card = find_card(image)
    assert (card.has_oblong_cells, card.is_tilted) == (oblong, tilted)
    assert card.pitch_px == pytest.approx(
        np.linalg.norm(centres[9] - centres[8]), rel=0.06 if tilted else 0.01
    )


def test_a_card_is_found_in_very_warm_light():
    shot = replace(SMALL, cast=(1.0, 0.55, 0.15), width=0.95, turn=0)
    assert find_card(Image(photograph(Card.framed(colorchecker_reference()), shot)[0].pixels[40:-40]))


@pytest.mark.parametrize(
    ("picture", "reference", "patches"),
    [
        ("spyder24.jpg", "SpyderChecker24.cie", 24),
        ("spyder48.jpg", "SpyderChecker.cie", 48),
        ("calibrite-passport.png", "ColorCheckerPassport.cie", 24),
    ],
)
def test_cards_with_their_usual_reference_files(data_dir, argyll_reference, picture, reference, patches):
    chart = read_chart(read_image(data_dir / "faults/charts" / picture), argyll_reference(reference))
    assert (chart.problem, len(chart.samples)) == (None, patches)
    if "spyder" in picture:
        grey = fit_calibration(chart.chips).predict(np.full(3, 150 / 255))
        assert abs(grey.lab[2]) < 1 < grey.de00_p90


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("scenes/pliman_colorcheck.jpg", "SpyderCheckr 24"),
        ("studies/herbarium/images/14673.jpg", "QPcard 201"),
    ],
)
def test_real_photos_of_other_cards(data_dir, path, name):
    card = find_card(read_image(data_dir / "leaves" / path))
    assert (card.layout.name, card.problem) == (name, None)


def test_a_card_with_oblong_cells_gives_the_scale(data_dir):
    located = locate_leaves(
        read_image(data_dir / "faults/charts/nano.jpg"), options=LocateOptions(card_mm=15)
    )
    (leaf,) = located.leaves
    assert leaf.area_px * located.image.scale.mm_per_px**2 == pytest.approx(5351, rel=0.01)
    assert "marker_skewed" not in located.flags
