"""The columns that describe a blade's shape and damage."""

from leafid.thesis_ratios import RATIO_NAMES, thesis_ratios
from leafid.traits.form import Form
from leafid.traits.herbivory import HERBIVORY_COLUMNS, herbivory_traits
from leafid.traits.margin import analyse_margin

_COLUMNS = (
    "apex_angle_deg", "base_angle_deg", "lobes", "teeth", *HERBIVORY_COLUMNS,
    *(f"thesis_{name}" for name in RATIO_NAMES),
)  # fmt: skip
_MAX_DOUBT = 0.1


def shape_traits(form: Form, mm_per_px: float | None) -> dict[str, float | None]:
    """Angles, lobes, teeth, herbivory and the thesis's ratios. All are None for a shapeless form."""
    if form.midline is None:
        return dict.fromkeys(_COLUMNS)
    margin = analyse_margin(form, form.midline)
    return {
        "apex_angle_deg": form.midline.end_angle(apex=True),
        "base_angle_deg": form.midline.end_angle(apex=False),
        "lobes": margin.lobes,
        "teeth": margin.teeth,
        **herbivory_traits(form, form.midline, margin, mm_per_px),
        **{f"thesis_{name}": ratio for name, ratio in thesis_ratios(form.whole_mask).items()},
    }


def shape_flags(traits: dict[str, float | None]) -> list[str]:
    """The flags for the values that `shape_traits` returned."""
    if (traits["herbivory_doubt"] or 0) <= _MAX_DOUBT:
        return []
    return ["lobed_herbivory" if traits["lobes"] else "uncertain_herbivory"]
