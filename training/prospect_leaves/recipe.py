"""Compute the table of simulated leaves with PROSPECT-D."""

import numpy as np

from imaging.materials.leaves import STORED_FULL_SCALE, TABLE

WAVELENGTHS = np.arange(400, 751, 5)
PROSPECT_FIRST_NM = 400
WATER_CM = 0.012
COUNTS = {"green": 600, "yellow": 200, "red": 200, "brown": 200}


def draw_pigments(kind: str, rng: np.random.Generator) -> tuple[float, float, float, float]:
    """Chlorophyll, carotenoids, anthocyanins and brown pigment. The four kinds shade into each other."""

    def mostly_low(most: float, skew: float = 2) -> float:
        return most * rng.random() ** skew

    if kind == "green":
        chlorophyll = rng.uniform(12, 90)
        return chlorophyll, chlorophyll * rng.uniform(0.15, 0.32), mostly_low(4, 3), mostly_low(0.25, 4)
    if kind == "yellow":
        chlorophyll = 0.2 + mostly_low(14)
        return chlorophyll, 0.2 * chlorophyll + rng.uniform(1, 9), mostly_low(3, 3), mostly_low(0.3, 3)
    if kind == "red":
        chlorophyll = 0.3 + mostly_low(45)
        return chlorophyll, 0.2 * chlorophyll + rng.uniform(1, 6), rng.uniform(4, 38), mostly_low(0.4, 3)
    chlorophyll = mostly_low(15, 3)
    return chlorophyll, 0.2 * chlorophyll + rng.uniform(0.5, 6), mostly_low(6, 3), rng.uniform(0.4, 4)


def main() -> None:
    from xleaf import prosail

    rng = np.random.default_rng(0)
    kinds = rng.permutation(np.repeat(list(COUNTS), list(COUNTS.values())))
    pigments = np.round([draw_pigments(kind, rng) for kind in kinds], 2)
    structure = rng.triangular(1.0, 1.5, 2.7, len(kinds)).round(2)
    dry_matter = rng.uniform(0.002, 0.012, len(kinds))
    # xleaf's own simulate_leaf holds the brown pigment at zero.
    spectra = np.array(
        [
            prosail.prospect_db(layers, *leaf, WATER_CM, mass)[WAVELENGTHS - PROSPECT_FIRST_NM]
            for layers, leaf, mass in zip(structure, pigments, dry_matter, strict=True)
        ]
    )
    stored = np.round(spectra * STORED_FULL_SCALE).astype(np.uint16)
    np.savez_compressed(
        TABLE,
        wavelengths=WAVELENGTHS.astype(float),
        reflectance=stored[..., 0],
        transmittance=stored[..., 1],
        kind=kinds,
        structure=structure,
        **dict(zip(("chlorophyll", "carotenoids", "anthocyanins", "brown"), pigments.T, strict=True)),
    )
