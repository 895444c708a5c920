"""Which calibration gives a picture its colour: the one that was given, a card in the picture, or none."""

from typing import TYPE_CHECKING

import numpy as np

from imaging import Image, InputError, ToLab, delta_e00
from leaflab.workflows.locate.options import LocateOptions

if TYPE_CHECKING:
    from calibration import Calibration
    from calibration.charts import FoundChart

_SAME_LIGHT_DE00, _WORST_CARD_DE00 = 3.0, 5.0


def card_in(image: Image, options: LocateOptions) -> "FoundChart | None":
    from calibration.charts import find_card

    return find_card(image, options.card_reference)


def choose_calibration(
    image: Image, given: "Calibration | None", card: "FoundChart | None"
) -> tuple["Calibration | None", list[str]]:
    if given is None:
        from_card = _calibrate_from(card)
        return from_card, ["card_unusable"] if card and not from_card else []
    # A phone sets exposure and white balance anew each time, so another photo's calibration may add a cast.
    is_self_balanced = image.origin.is_photo and not image.origin.settings
    if not is_self_balanced or _confirms(card, given.to_lab()):
        return given, []
    from_card = _calibrate_from(card)
    return from_card or given, ["calibration_replaced" if from_card else "light_unverified"]


def _confirms(card: "FoundChart | None", to_lab: ToLab) -> bool:
    if card is None or card.problem or card.samples.rgb is None or card.samples.lab is None:
        return False
    seen = to_lab(card.samples.rgb.astype(np.float32))
    return bool(delta_e00(seen, card.samples.lab).mean() < _SAME_LIGHT_DE00)


def _calibrate_from(card: "FoundChart | None") -> "Calibration | None":
    """None unless the card's patches, each held out in turn, are predicted well."""
    if card is None or card.problem:
        return None
    from calibration import fit_calibration

    try:
        calibration = fit_calibration(card.chips)
    except InputError:
        return None
    return calibration if calibration.validation.mean < _WORST_CARD_DE00 else None
