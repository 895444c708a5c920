"""Each trait's name in plots and reports, and the values that it can take."""

from math import inf

_NAMES = {
    "sla_mm2_mg": "Specific leaf area, mm²/mg",
    "lma_g_m2": "Leaf mass per area, g/m²",
    "ldmc_mg_g": "Leaf dry matter content, mg/g",
    "lesion_percent": "Disease severity, % of the blade",
    "herbivory_percent": "Herbivory, % of the blade",
    "spad": "Chlorophyll, SPAD units",
    "chlorophyll_ug_cm2": "Chlorophyll, µg/cm²",
    "area_mm2": "Leaf area, mm²",
    "area_px": "Leaf area, pixels",
    "L": "Lightness, L*",
    "a": "Green to red, a*",
    "b": "Blue to yellow, b*",
    "L_sd": "Spread of L* within a leaf",
    "a_sd": "Spread of a* within a leaf",
    "b_sd": "Spread of b* within a leaf",
    "npci": "NPCI",
    **{f"shape_pc{number}": f"Shape, principal component {number}" for number in (1, 2, 3)},
}
_TOTALS = {
    "area_mm2": "Total leaf area of a sample, mm²",
    "blade_area_mm2": "Total blade area of a sample, mm²",
    "area_px": "Total leaf area of a sample, pixels",
    "leaves": "Leaves in a sample",
}
_UNITS = {"mm2": "mm²", "mm": "mm", "px": "pixels", "deg": "degrees", "percent": "%", "g": "g"}

_AMOUNT_ENDINGS = ("_mm", "_mm2", "_px", "_deg", "_g", "_mg", "_m2", "_cm2", "_sd")
_AMOUNTS = {"leaves", "lobes", "teeth", "holes", "bites", "lesions", "spad", "L"}
_FRACTIONS = ("solidity", "circularity", "thesis_")

MAIN_TRAITS = (
    "sla_mm2_mg", "lma_g_m2", "ldmc_mg_g", "mean_area_mm2", "mean_area_px", "area_mm2", "mean_lesion_percent",
    "mean_herbivory_percent", "mean_spad", "mean_chlorophyll_ug_cm2",
)  # fmt: skip
"""The traits that most studies are about, which come first."""


def trait_name(column: str) -> str:
    """The title for a column of samples.csv. For example, `mean_width_mm` gives "Width, mm"."""
    if column in _TOTALS:
        return _TOTALS[column]
    trait = column.removeprefix("mean_")
    words, _, unit = trait.rpartition("_")
    plain = f"{words}, {_UNITS[unit]}" if words and unit in _UNITS else trait
    return _NAMES.get(trait) or (plain[0].upper() + plain[1:]).replace("_", " ")


def trait_range(column: str) -> tuple[float, float]:
    """The lowest and highest values that a column of samples.csv can have."""
    trait = column.removeprefix("mean_")
    if trait.endswith("_percent"):
        return 0, 100
    if trait.startswith(_FRACTIONS):
        return 0, 1
    return 0 if trait in _AMOUNTS or trait.endswith(_AMOUNT_ENDINGS) else -inf, inf
