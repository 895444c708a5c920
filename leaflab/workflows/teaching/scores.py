"""How well a teaching does on pictures that it was not taught on."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class PictureScore:
    """Percentages of the picture's labelled tissue. The taught ones are None if no other picture has any."""

    image: str
    is_whole: bool = False
    """Whether all its tissue is labelled, so that the shares of lesion are severities."""
    labelled_percent: float | None = None
    """The share of lesion, by the labels."""
    taught_percent: float | None = None
    untaught_percent: float | None = None
    taught_wrong_percent: float | None = None
    """The share of pixels given another class than their label."""
    untaught_wrong_percent: float | None = None


def summarise(scores: Sequence[PictureScore]) -> list[str]:
    """A table of the pictures and the mean errors, as lines of text."""
    scored = [score for score in scores if score.taught_percent is not None]
    if not scored:
        return ["The error is not known. To measure it, label tissue in at least two pictures."]
    width = max(len("Picture"), *(len(score.image) for score in scored))
    lines = [
        "Each picture, measured by a model that was taught on the other pictures:",
        f"{'':{width}}  {'Lesion, % of the leaves':^28}  {'Pixels wrong, %':^18}".rstrip(),
        f"{'Picture':{width}}" + "".join(f"{name:>10}" for name in ("labelled", *("taught", "untaught") * 2)),
    ]
    for score in scored:
        shares = (score.labelled_percent, score.taught_percent, score.untaught_percent)
        cells = (
            *(shares if score.is_whole else (None,) * 3),
            score.taught_wrong_percent,
            score.untaught_wrong_percent,
        )
        lines.append(
            f"{score.image:{width}}"
            + "".join(f"{'-':>10}" if cell is None else f"{cell:10.1f}" for cell in cells)
        )
    taught, untaught = (
        fmean(getattr(score, f"{kind}_wrong_percent") for score in scored) for kind in ("taught", "untaught")
    )
    lines.append(f"Labelled pixels wrong: {taught:.1f} % taught, {untaught:.1f} % untaught.")
    if whole := [score for score in scored if score.is_whole]:
        taught, untaught = (
            fmean(abs(getattr(score, f"{kind}_percent") - score.labelled_percent) for score in whole)
            for kind in ("taught", "untaught")
        )
        lines.append(f"Mean error of lesion_percent: {taught:.1f} points taught, {untaught:.1f} untaught.")
    return lines
