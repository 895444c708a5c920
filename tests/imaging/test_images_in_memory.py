"""Images that Python users build themselves, from arrays or with Pillow."""

import numpy as np
import PIL.Image
import pytest

from imaging import Image, InputError, as_image, colour_source, lab_converter, read_image
from imaging.files.profiles import gamma_profile

GREEN = np.full((4, 4, 3), (40, 90, 30), np.uint8)


def lab_of(image):
    return lab_converter(image)(image.pixels)[0, 0]


def test_a_pillow_picture_has_the_colours_of_its_file(tmp_path):
    PIL.Image.fromarray(GREEN).save(path := tmp_path / "a.png", icc_profile=gamma_profile(1.0))
    with PIL.Image.open(path) as picture:
        image = as_image(picture)
    assert colour_source(image) == "icc"
    assert lab_of(image) == pytest.approx(lab_of(read_image(path)))


@pytest.mark.parametrize(("dtype", "value"), [("<u2", 32768), (">u2", 32768), ("f4", 0.5)])
def test_deep_grey_pillow_pictures_are_not_clipped(dtype, value):
    image = as_image(PIL.Image.fromarray(np.full((4, 4), value, dtype)))
    assert lab_of(image)[0] == pytest.approx(53.4, abs=0.2)


def test_a_pillow_picture_with_no_known_white_is_refused():
    with pytest.raises(InputError, match="int32"):
        as_image(PIL.Image.fromarray(np.full((4, 4), 1000, np.int32)))


def test_an_encoding_may_be_given_as_text():
    lab = np.full((4, 4, 3), (40, -20, 30), np.float32)
    assert lab_of(Image(lab, "lab")) == pytest.approx([40, -20, 30])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pixels": GREEN.tolist()}, "array"),
        ({"pixels": GREEN, "scale": 300}, "from_dpi"),
        ({"pixels": GREEN, "encoding": "bgr"}, "device_rgb"),
        ({"pixels": GREEN.astype(np.float32)}, "from 0 to 1"),
    ],
)
def test_wrong_parts_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        as_image(Image(**arguments))
