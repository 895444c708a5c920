"""The detail of a blade's shape."""

from leafid.thesis_ratios import thesis_ratios
from leafid.traits.form import Form
from leafid.traits.herbivory import herbivory_traits
from leafid.traits.margin import analyse_margin

_MOST_DOUBT = 0.1


def shape_traits(form: Form, mm_per_px: float | None) -> dict[str, float | None]:
    """Angles, lobes, teeth, herbivory and the thesis's ratios."""
    margin = analyse_margin(form)
    return {
        "apex_angle_deg": form.midline.end_angle(apex=True),
        "base_angle_deg": form.midline.end_angle(apex=False),
        "lobes": margin.lobes,
        "teeth": len(margin.tooth_sinuses),
        **herbivory_traits(form, margin, mm_per_px),
        **{f"thesis_{name}": ratio for name, ratio in thesis_ratios(form.mask).items()},
    }


def shape_flags(traits: dict[str, float | None]) -> list[str]:
    """Which of `shape_traits` may be wrong."""
    if (traits["herbivory_doubt"] or 0) <= _MOST_DOUBT:
        return []
    return ["lobed_herbivory" if traits["lobes"] else "uncertain_herbivory"]
