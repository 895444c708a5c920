"""Checking a scan's size, since a wrong one means a wrong scale or a lost part."""

from dataclasses import dataclass

from acquisition.errors import DeviceError
from acquisition.scanner.frames import Frame

# Backends round a scan's size to suit their hardware.
_TOLERANCE, _TOLERANCE_PX = 0.01, 32
# Brother's backends report US Legal size for every model, but scan only the real glass.
_LEGAL_LENGTH_MM = (350.0, 360.0)
_A4_GLASS_WIDTH_MM, _A4_GLASS_LENGTH_MM = (207.0, 217.0), (287.0, 302.0)


@dataclass(frozen=True, kw_only=True)
class ExpectedSize:
    size_mm: tuple[float, float] | None
    """None if the scanner does not say."""
    mm_per_px: float
    is_whole_glass: bool

    @property
    def size_px(self) -> list[float]:
        return [length / self.mm_per_px for length in self.size_mm or ()]

    def check(self, frame: Frame) -> None:
        """Refuse a frame that was not made at the resolution asked for."""
        if self.size_mm is None or self.is_a4_glass(frame.width, frame.lines or 0):
            return
        width, height = self.size_px
        for actual, expected in ((frame.width, width), (frame.lines, height)):
            if actual is not None and abs(actual - expected) > _TOLERANCE * expected + _TOLERANCE_PX:
                raise DeviceError(
                    f"The scanner announces {frame.width} × {frame.lines or '?'} pixels, but the resolution "
                    f"should give {width:.0f} × {height:.0f}, so sizes would be wrong. Try another "
                    "resolution or area."
                )

    def is_a4_glass(self, width: int, lines: int) -> bool:
        """Whether this is the whole of an A4 glass, from a scanner that claims a longer one."""
        return (
            self.is_whole_glass
            and self.size_mm is not None
            and _within(self.size_mm[1], _LEGAL_LENGTH_MM)
            and _within(width * self.mm_per_px, _A4_GLASS_WIDTH_MM)
            and _within(lines * self.mm_per_px, _A4_GLASS_LENGTH_MM)
        )


def _within(value: float, limits: tuple[float, float]) -> bool:
    return limits[0] <= value <= limits[1]
