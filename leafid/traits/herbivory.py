"""Tissue lost to holes and to bites from the margin."""

import numpy as np

from leafid.traits.form import Form
from leafid.traits.holes import find_holes
from leafid.traits.margin import Margin
from leafid.traits.midline import Midline

HERBIVORY_COLUMNS = (
    "holes",
    "hole_area_mm2",
    "bites",
    "bite_area_mm2",
    "herbivory_percent",
    "herbivory_doubt",
)


def herbivory_traits(
    form: Form, midline: Midline, margin: Margin, mm_per_px: float | None
) -> dict[str, float | None]:
    holes = find_holes(form.blade_mask, margin, midline)
    hole_area = sum(holes)
    bite_area = sum(bite.area for bite in margin.bites.found)
    intact_area = np.count_nonzero(form.blade_mask) + hole_area + bite_area
    return {
        "holes": len(holes),
        "hole_area_mm2": mm_per_px and hole_area * mm_per_px**2,
        "bites": len(margin.bites.found),
        "bite_area_mm2": mm_per_px and bite_area * mm_per_px**2,
        "herbivory_percent": 100 * (hole_area + bite_area) / max(intact_area, 1),
        "herbivory_doubt": margin.bites.doubt,
    }
