"""Detecting a ColorChecker reference whose Lab is for D65 without saying so. Its greys cannot show that."""

from calibration.charts.arrangement import known_card
from calibration.charts.cards import known_cards
from imaging import InputError, Viewing, delta_e00, xyz_to_lab
from imaging.tables import Samples

_VIEWINGS = (Viewing(), Viewing("D65"), Viewing("D65", 10))
_MAX_DISTANCE_RATIO = 0.6


def check_card_illuminant(reference: Samples) -> None:
    """Raise InputError if the reference matches a built-in card much better under D65 than under D50."""
    if reference.spectra is not None or reference.reference_de00:
        return
    layout = known_card(reference, whole=True)
    if layout is None:
        return
    card = next(card for card in known_cards() if card.name == layout.name)
    rows = [card.positions.tolist().index(position) for position in layout.positions.tolist()]
    editions = [edition.spectra.take(rows) for edition in card.editions.values() if edition.spectra]

    def distance(viewing: Viewing) -> float:
        labs = (xyz_to_lab(viewing.xyz(spectra), viewing.white) for spectra in editions)
        return min(delta_e00(lab, layout.lab).mean() for lab in labs)

    if editions and distance(nearest := min(_VIEWINGS, key=distance)) < _MAX_DISTANCE_RATIO * distance(
        Viewing()
    ):
        raise InputError(
            f"The reference looks like a {card.name}'s colours for {nearest}, but does not say so. "
            "Give the illuminant that its colours are for, such as D50, D65 or D65/10.",
            options=["illuminant"],
        )
