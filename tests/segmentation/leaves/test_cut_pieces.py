import numpy as np
import pytest

from imaging import lab_converter, read_image
from segmentation import find_leaves
from simulators.pieces import PIECE_SHAPES, sheet_of_pieces
from tests.leaf_truth import SCENES


@pytest.mark.skipif(not SCENES.is_dir(), reason="needs real leaves")
@pytest.mark.parametrize("shape", PIECE_SHAPES)
def test_pieces_of_smooth_real_tissue_are_measured_or_flagged(shape):
    rng, counts = np.random.default_rng(0), []
    for species in sorted((SCENES.parent / "flavia_colour").iterdir()):
        if sheet := sheet_of_pieces(read_image(max(species.glob("*.jpg"))).pixels, shape, 6, 60, rng):
            found = find_leaves(sheet, lab_converter(sheet))
            counts.append(len(found.leaves))
            assert len(found.leaves) == 6 or found.flags == ("leaf_missed",)
    assert max(counts) == 6
