"""Draw docs/images/traits.png from leaflab's own measurements of a simulated leaf."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

import imaging
import leafid
import leaflab
import simulators
from leafid.curves import Curve
from leafid.traits.margin import Margin, analyse_margin
from leafid.traits.teeth import find_notches

PINK, BLUE, ORANGE = "#e0187e", "#0070d0", "#e07000"


def panel(axes: Axes, title: str, species: str, **damage: int) -> leafid.Form:
    scene = simulators.leaf_sheet(species, count=1, seed=4, size_mm=(120, 120), rotation=-90, **damage)
    sheet = leaflab.measure_sheet(simulators.BROADBAND_SCANNER.scan(scene, dpi=200))
    (leaf,) = sheet.leaves
    pixels = sheet.located.image.pixels[leaf.region.box]
    axes.imshow(np.where(leaf.region.mask[..., None], 0.35 + 0.65 * imaging.to_unit(pixels), 1))
    axes.set_title(title, fontsize=10)
    axes.axis("off")
    return leaf.form


def margin_of(form: leafid.Form) -> Margin:
    return analyse_margin(form, form.midline)


def line(axes: Axes, curve: Curve, colour: str, label: str | None = None, style: str = "-") -> None:
    axes.plot(
        np.real(curve),
        np.imag(curve),
        style,
        color=colour,
        label=label,
        linewidth=1.5,
        markersize=4,
        clip_on=False,
    )


def main() -> None:
    figure, (size, angles, lobes, teeth, damage) = plt.subplots(1, 5, figsize=(12, 4.6), layout="constrained")
    form = panel(size, "Size", "obovate")
    midline = form.midline
    line(size, form.outline, PINK, "perimeter")
    line(size, midline.line, BLUE, "blade length")
    line(size, form.petiole.line, ORANGE, "petiole length")
    line(size, midline.line[[0, -1]], BLUE, "base and apex", "o")
    sides = midline.straightened.imag
    line(size, midline.outline[[sides.argmin(), sides.argmax()]], "black", "width")

    midline = panel(angles, "Angles", "elliptic").midline
    for end, share, colour, label in ((-1, 0.75, PINK, "apex angle"), (0, 0.25, BLUE, "base angle")):
        miss = np.abs(midline.straightened.real - share * midline.length)
        left, right = (
            np.where(sign * midline.straightened.imag > 0, miss, np.inf).argmin() for sign in (1, -1)
        )
        line(
            angles,
            np.array([midline.outline[left], midline.line[end], midline.outline[right]]),
            colour,
            label,
        )

    margin = margin_of(panel(lobes, "Lobes and solidity", "lobed"))
    gaps = sorted(margin.sinuses, key=lambda sinus: -sinus.depth)[: margin.lobes - 1]
    line(lobes, margin.points[[sinus.bottom for sinus in gaps]], PINK, "gaps between lobes", "o")
    for number, sinus in enumerate(margin.sinuses):
        line(lobes, margin.points[[sinus.start, sinus.end]], BLUE, None if number else "convex hull")

    points = margin_of(panel(teeth, "Teeth", "serrate")).points
    notches, turns = find_notches(points)
    line(teeth, points[notches[turns > 0.35]], PINK, "notches", "o")

    (bite,) = margin_of(panel(damage, "Damage", "elliptic", holes=2, bites=1)).bites.found
    line(damage, bite.edge, BLUE, "bitten edge")

    for axes in figure.axes:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False, fontsize=9)
    figure.savefig(Path(__file__).parents[1] / "docs/images/traits.png", dpi=80)


if __name__ == "__main__":
    main()
