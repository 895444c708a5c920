"""A leaf's row of leaves.csv as attributes, for editors' completion and for type checkers."""

from typing import Any

from leaflab.workflows.measure.colour import Row

_ALWAYS_THERE = ("area_mm2", "perimeter_mm", "length_mm", "width_mm", "species", "confidence")


class TypedRow:
    row: Row

    area_px: int
    area_mm2: float | None
    perimeter_mm: float | None
    length_mm: float | None
    width_mm: float | None
    species: str | None
    confidence: float | None

    @property
    def number(self) -> int:
        return self.leaf

    @property
    def lab(self) -> tuple[float, float, float] | None:
        return (self.L, self.a, self.b) if "L" in self.row else None

    @property
    def flags(self) -> list[str]:
        return list(filter(None, str(self.row["flags"]).split(";")))

    def __getattr__(self, name: str) -> Any:
        row = vars(self).get("row", {})  # there is none yet while it is being unpickled
        if name in row or name in _ALWAYS_THERE:
            return row.get(name)
        raise AttributeError(f"This leaf has no '{name}'. Its `row` lists the traits that were measured.")

    def __repr__(self) -> str:
        area = f"{self.area_px} pixels" if self.area_mm2 is None else f"{self.area_mm2:.1f} mm²"
        parts = [f"number {self.number}", area, *filter(None, [self.species]), *self.flags]
        return f"{type(self).__name__}({', '.join(parts)})"
