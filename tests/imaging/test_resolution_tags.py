import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import IFD, Base

from imaging import read_image


def saved(path, *, exif_size=None, exif_dpi=None):
    exif = PIL.Image.Exif()
    if exif_size:
        exif.get_ifd(IFD.Exif).update({Base.ExifImageWidth: exif_size[0], Base.ExifImageHeight: exif_size[1]})
    if exif_dpi:
        exif.update({Base.XResolution: exif_dpi, Base.YResolution: exif_dpi, Base.ResolutionUnit: 2})
    PIL.Image.fromarray(np.full((400, 300, 3), 200, np.uint8)).save(path, dpi=(300, 300), exif=exif.tobytes())
    return read_image(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(("size", "holds"), [((300, 400), True), ((400, 300), True), ((600, 800), False)])
def test_a_tag_holds_only_while_the_picture_has_the_size_that_exif_gives(tmp_path, suffix, size, holds):
    image = saved(tmp_path / f"scan.{suffix}", exif_size=size)
    assert (image.scale is not None, image.origin.is_tag_contradicted) == (holds, not holds)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(("dpi", "holds"), [(300, True), (72, True), (600, False)])
def test_two_resolutions_must_agree_unless_one_means_unknown(tmp_path, suffix, dpi, holds):
    assert (saved(tmp_path / f"scan.{suffix}", exif_dpi=dpi).scale is not None) == holds
