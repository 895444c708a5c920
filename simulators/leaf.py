"""Generating one leaf of a species: the layer that draws it, and its true traits."""

from dataclasses import dataclass

import numpy as np

from imaging import InputError
from imaging.materials import leaf_optics, over_backing
from simulators.damage import bite, spots
from simulators.geometry import Points, clockwise, perimeter, signed_area
from simulators.layers import Marking, Patch
from simulators.species import SPECIES, draw_blade, normals
from simulators.spectral import FINE_WAVELENGTHS, Spectrum, to_fine, to_reported, true_lab
from simulators.truth import LeafTruth

_PETIOLE_HALF_WIDTH = 0.011
_MOTTLE = 0.035
_VEIN_PALENESS = 0.5


@dataclass(frozen=True, kw_only=True)
class Condition:
    kind: str = "green"
    holes: int = 0
    bites: int = 0
    lesions: int = 0
    petiole: bool = True


def grow_leaf(
    name: str, length_mm: float, condition: Condition, backing: Spectrum, rng: np.random.Generator
) -> tuple[Patch, LeafTruth]:
    """A leaf that points along the x axis, with the middle of its midrib at the origin."""
    species = SPECIES[name]
    margin, veins = draw_blade(species, rng)
    stalk = species.petiole * rng.normal(1, 0.08) * condition.petiole
    if stalk:
        margin = _opened_for_petiole(margin)
    base = (margin[0, 0] + margin[-1, 0]) / 2
    mm = length_mm / (1 - base)
    curvature = rng.normal(0, 0.1) / length_mm

    def to_mm(points: Points) -> Points:
        return _bent((points - ((1 + base) / 2, 0)) * mm, curvature)

    width = float(np.ptp(margin[:, 1]))
    intact_area = signed_area(to_mm(margin))
    margin = bite(margin, condition.bites, width, rng)
    damage = [to_mm(spot) for spot in spots(margin, condition.holes + condition.lesions, width, rng)]
    holes, lesions = tuple(hole[::-1] for hole in damage[: condition.holes]), damage[condition.holes :]
    hole_area = -sum(map(signed_area, holes))
    blade_area = signed_area(to_mm(margin)) - hole_area

    stalk_side = np.linspace((base, _PETIOLE_HALF_WIDTH), (base - stalk, _PETIOLE_HALF_WIDTH), 20)[1:]
    outline = to_mm(np.vstack([margin, stalk_side, stalk_side[::-1] * (1, -1)]) if stalk else margin)
    midrib = _stroke(np.linspace((base - stalk, 0), (0.97, 0), 40), _PETIOLE_HALF_WIDTH)
    ribs = [to_mm(rib) for rib in (midrib, *(_stroke(vein, 0.004) for vein in veins))]

    marked = [ribs, lesions] if lesions else [ribs]
    reflectance, transmittance = _tissues(condition.kind, species.chlorophyll, rng)[:, : len(marked) + 1]
    seen = over_backing(reflectance, transmittance, backing)
    markings = tuple(Marking(tuple(shapes), seen[row]) for row, shapes in enumerate(marked, start=1))
    patch = Patch((outline, *holes), seen[0], markings, _MOTTLE, species.grain_mm)
    mean, own_mean = patch.shares() @ np.array([seen, reflectance])
    return patch, LeafTruth(
        species=name,
        centre_mm=np.zeros(2),
        rotation=0.0,
        outline_mm=outline,
        holes_mm=holes,
        area_mm2=signed_area(outline) - hole_area,
        blade_area_mm2=blade_area,
        perimeter_mm=perimeter(outline),
        length_mm=length_mm,
        width_mm=width * mm,
        petiole_length_mm=stalk * mm,
        teeth=2 * species.teeth,
        lobes=species.lobes,
        bites=condition.bites,
        herbivory=1 - blade_area / intact_area,
        lesions=len(lesions),
        lesion_share=sum(map(signed_area, lesions)) / blade_area,
        spectrum=to_reported(mean),
        lab=true_lab(mean),
        own_spectrum=to_reported(own_mean),
        own_lab=true_lab(own_mean),
    )


def _opened_for_petiole(margin: Points) -> Points:
    """Remove both ends of the margin, up to where the blade is as wide as its stalk."""
    first, last = np.flatnonzero(np.abs(margin[:, 1]) > _PETIOLE_HALF_WIDTH)[[0, -1]]
    before, after = margin[first - 1 : first + 1], margin[last : last + 2][::-1]
    ends = [np.interp(_PETIOLE_HALF_WIDTH, np.abs(pair[:, 1]), pair[:, 0]) for pair in (before, after)]
    return np.vstack(
        [(ends[0], -_PETIOLE_HALF_WIDTH), margin[first : last + 1], (ends[1], _PETIOLE_HALF_WIDTH)]
    )


def _bent(points: Points, curvature: float) -> Points:
    """Bend the x axis into a circular arc, which preserves lengths along the midrib."""
    angles, radii = points[:, 0] * curvature, 1 / curvature - points[:, 1]
    return np.column_stack([radii * np.sin(angles), 1 / curvature - radii * np.cos(angles)])


def _stroke(line: Points, half_width: float) -> Points:
    offsets = normals(line) * np.linspace(half_width, 0.15 * half_width, len(line))[:, None]
    return clockwise(np.vstack([line - offsets, (line + offsets)[::-1]]))


def _tissues(kind: str, chlorophyll: float, rng: np.random.Generator) -> Spectrum:
    """Reflectance and transmittance of the blade, its veins and its lesions."""
    table = leaf_optics()
    kind = rng.choice(table.kind) if kind == "any" else kind
    if kind not in table.kind:
        raise InputError(f"There are no '{kind}' leaves. Choose green, yellow, red, brown or any.")

    def blend(eligible: np.ndarray) -> Spectrum:
        # Blend two rows, so that no simulated leaf is one that a leaf model was fitted on.
        rows, share = rng.choice(np.flatnonzero(eligible), 2), rng.uniform(0.25, 0.75)
        pair = np.array([table.reflectance[rows], table.transmittance[rows]])
        return to_fine(table.wavelengths, pair[:, 0] ** share * pair[:, 1] ** (1 - share))

    typical = (np.abs(table.chlorophyll / chlorophyll - 1) < 0.25) | (kind != "green")
    blade = blend((table.kind == kind) & typical)
    vein = blade ** (1 - _VEIN_PALENESS) * blend(table.kind == "yellow") ** _VEIN_PALENESS
    tissues = np.stack(
        [blade, vein, blend((table.kind == "brown") & (np.abs(table.brown - 1.6) < 0.6))], axis=1
    )
    # Wax on the cuticle scatters a little light, blue the most. PROSPECT has no such term.
    tissues[0] += rng.uniform(0, 0.006) * (550 / FINE_WAVELENGTHS) ** 2
    return tissues
