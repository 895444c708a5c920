"""The built-in cards, which `card_data/cards.toml` lists."""

import tomllib
from dataclasses import replace
from functools import cache
from math import hypot
from pathlib import Path

from calibration.charts.layout import Layout
from imaging import InputError
from imaging.tables import Samples, read_reference

_FOLDER = Path(__file__).with_name("card_data")


@cache
def built_in_references() -> dict[str, float]:
    """Return each built-in reference's name, and the ΔE00 by which a real card may differ from it."""
    return {name: card["reference_de00"] for card in _index().values() for name in card["references"]}


def card_reference(name_or_path: str | Path, *, illuminant: str | None = None) -> Samples:
    """Read a reference file or, if no file has that name, load the built-in reference of that name."""
    name = str(name_or_path)
    if not Path(name).exists() and not Path(name).suffix:
        if name.lower() not in built_in_references():
            raise InputError(
                f"There is no file or built-in reference called {name}. "
                f"The built-in ones are {', '.join(built_in_references())}."
            )
        return _built_in(name.lower())
    return read_reference(name_or_path, illuminant=illuminant)


def colorchecker_reference() -> Samples:
    """The ColorChecker made before November 2014: spectra and Lab in reading order, dark skin to black."""
    return _built_in("colorchecker-before-2014")


@cache
def known_cards() -> tuple[Layout, ...]:
    """Return the layouts of the built-in cards."""
    cards = []
    for name, card in _index().items():
        references = {edition: _built_in(edition) for edition in card["references"]}
        first = next(iter(references.values()))
        assert first.positions is not None
        editions = {
            edition: replace(reference, reference_de00=hypot(reference.reference_de00, card["edition_de00"]))
            for edition, reference in references.items()
            if len(references) > 1
        }
        cards.append(
            Layout(name, first, first.positions, has_dark_frame=card["dark_frame"], editions=editions)
        )
    return tuple(cards)


@cache
def _index() -> dict[str, dict]:
    return tomllib.loads((_FOLDER / "cards.toml").read_text(encoding="utf-8"))


@cache
def _built_in(name: str) -> Samples:
    reference = read_reference(_FOLDER / f"{name}.csv", illuminant="D50")
    return replace(reference, reference_de00=built_in_references()[name])
