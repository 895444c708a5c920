"""Leaf economics traits from area and mass, in the units of Pérez-Harguindeguy et al. (2013)."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Petiole = Literal["include", "exclude"]

_LIKELY_SLA_MM2_MG = (0.5, 300.0)


def mass_traits(
    area_mm2: NDArray, dry_g: NDArray, fresh_g: NDArray | None
) -> tuple[dict[str, NDArray[np.float64]], dict[str, NDArray[np.bool_]]]:
    """Return SLA, LMA and, given a fresh mass, LDMC. Also return which samples have each flag."""
    flags = {"no_mass": ~(dry_g > 0)}
    dry_g = np.where(dry_g > 0, dry_g, np.nan)
    if fresh_g is not None:
        flags["dry_over_fresh"] = (dry_g >= fresh_g) & (fresh_g > 0)
        dry_g = np.where(flags["dry_over_fresh"], np.nan, dry_g)
    sla = np.where(area_mm2 > 0, area_mm2, np.nan) / (1000 * dry_g)
    flags["unlikely_sla"] = (sla < _LIKELY_SLA_MM2_MG[0]) | (sla > _LIKELY_SLA_MM2_MG[1])
    traits = {"sla_mm2_mg": sla, "lma_g_m2": 1000 / sla}
    if fresh_g is not None:
        traits["ldmc_mg_g"] = 1000 * dry_g / np.where(fresh_g > 0, fresh_g, np.nan)
    return traits, flags
