import json
from dataclasses import replace

import numpy as np
import pytest

from calibration.glare import Glare, draw_glare_sheet, estimate_glare, remove_glare, remove_glare_in_strips
from imaging import Image, InputError, Scale, read_image, to_unit
from leaflab.workflows.calibrate.glare import measure_glare
from simulators import BROADBAND_SCANNER, LED_SCANNER, picture_scene

GLARE = Glare(2.2, (3.0, 10.0), (0.1, 0.15))
SCALE = Scale.from_dpi(100, "dpi")


def scan(scanner, picture, width_mm):
    return scanner.scan(picture_scene(picture, width_mm), dpi=75)


def with_gamma(image, power):
    return replace(image, pixels=to_unit(image.pixels) ** np.float32(power))


@pytest.mark.parametrize(
    ("scanner", "power"), [(LED_SCANNER, 1), (BROADBAND_SCANNER, 1), (BROADBAND_SCANNER, 2)]
)
def test_a_speck_reads_alike_on_any_surround(scanner, power):
    glare = estimate_glare(with_gamma(scan(scanner, draw_glare_sheet(75), 210), power))
    before, after = [], []
    for surround in (0, 150, 255):
        page = np.full((80, 80), surround, np.uint8)
        page[38:42, 38:42] = 110
        image = with_gamma(scan(scanner, page, 80), power)
        middle = slice(image.height // 2 - 2, image.height // 2 + 2)
        before.append(image.pixels[middle, middle].mean())
        after.append(remove_glare(image, glare).pixels[middle, middle].mean())
    assert np.ptp(after) < np.ptp(before) / 5


def test_a_scanner_without_glare_gets_none():
    assert estimate_glare(scan(replace(LED_SCANNER, glare=0), draw_glare_sheet(75), 210)).strength < 0.01


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda page: page, "clipped"),
        (lambda page: np.full_like(page, 240), "does not show white shapes"),
        (lambda page: 240 - page // 2, "does not show white shapes"),
        (lambda page: page[:100, :100], "is .* mm"),
    ],
)
def test_unusable_scans_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        estimate_glare(Image(np.dstack([change(draw_glare_sheet(100))] * 3), scale=SCALE))


@pytest.mark.parametrize("shape", [(203, 157), (1, 1), (2, 90)])
def test_strips_give_the_same_pixels_as_the_whole(shape):
    pixels = np.random.default_rng(0).integers(0, 65536, (*shape, 3), dtype=np.uint16)
    strips = [pixels[top : top + 7] for top in range(0, len(pixels), 7)]
    whole = remove_glare(Image(pixels, scale=SCALE), GLARE).pixels
    np.testing.assert_array_equal(
        np.concatenate(list(remove_glare_in_strips(lambda: strips, shape, SCALE, GLARE))), whole
    )


def test_an_even_field_follows_the_model_and_clipped_values_stay_clipped():
    pixels = np.full((50, 50, 3), (200, 0, 255), np.uint8)
    red = round(200 / (1 + 0.25 * (200 / 255) ** 2.2) ** (1 / 2.2))
    assert (remove_glare(Image(pixels, scale=SCALE), GLARE).pixels == (red, 0, 255)).all()
    with pytest.raises(InputError, match="resolution"):
        remove_glare(Image(pixels), GLARE)


def test_stored_glare_is_checked():
    stored = json.loads(json.dumps(GLARE.to_json()))
    assert Glare.from_json(stored) == GLARE
    for damage in ({"gamma": None}, {"weights": [0.1]}, {"sigmas_mm": [3, 1e9]}, {"weights": [0, "nan"]}):
        with pytest.raises(InputError, match="damaged"):
            Glare.from_json(stored | damage)


def test_real_ink_on_six_surrounds_with_glare_from_another_scan(data_dir):
    folder = data_dir / "targets/epson-v850-glare"
    image = read_image(folder / "cc.jpg")
    corrected = remove_glare(image, measure_glare(folder / "Scanner273_33x29_96.tif"))

    def spread(scan):
        """Of one pale grey ink, printed on six surrounds."""
        corners = [(278 + 614 * across, 933 + 425 * down) for across, down in np.ndindex(2, 3)]
        return np.std([to_unit(scan.pixels[y : y + 20, x : x + 20]).mean() for x, y in corners])

    assert spread(corrected) < spread(image) / 3
