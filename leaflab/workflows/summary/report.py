"""summary.html: the plots, each with its table and a link to save it."""

from collections import defaultdict
from math import floor, log10
from typing import TYPE_CHECKING

from leaflab.pages import render
from leaflab.workflows.summary.figures import MOST_GROUPS_DRAWN
from leaflab.workflows.summary.groups import GroupMean
from leaflab.workflows.summary.traits import MAIN_TRAITS

if TYPE_CHECKING:
    from leaflab.workflows.summary.study import StudySummary

_SECTIONS = {
    "Colour and spectra": ("colour", "spectra"),
    "Shape": ("shape_outlines", "shape_pca", "shape_components"),
}


def render_report(summary: "StudySummary") -> str:
    tables: dict[str, list[GroupMean]] = defaultdict(list)
    for mean in summary.means:
        tables[mean.trait].append(mean)
    sections = {
        "Main traits": MAIN_TRAITS,
        **_SECTIONS,
        "Other traits": [trait for trait in tables if trait not in MAIN_TRAITS],
    }
    return render(
        "summary_report.html",
        summary=summary,
        sections={
            title: [name for name in names if name in summary.plots] for title, names in sections.items()
        },
        tables={trait: means[:MOST_GROUPS_DRAWN] for trait, means in tables.items()},
        rounded=rounded,
    )


def rounded(mean: GroupMean) -> tuple[str, str, str]:
    """The mean, its interval and the standard deviation, as text. The standard error sets the digits."""
    if mean.mean is None:
        return "–", "–", "–"
    size = mean.se or abs(mean.mean) / 100 or 1
    digits = min(6, max(0, 1 - floor(log10(size))))
    if mean.sd is None:
        return f"{mean.mean:z.{digits}f}", "–", "–"
    interval = f"{mean.ci95_low:z.{digits}f} to {mean.ci95_high:z.{digits}f}"
    return f"{mean.mean:z.{digits}f}", interval, f"{mean.sd:.{digits}f}"
