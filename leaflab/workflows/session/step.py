"""What a session asks of its operator, as plain data for a terminal or a web page."""

from dataclasses import dataclass
from typing import Literal

from calibration.chips import PageChip

Kind = Literal["page", "white", "dark", "chip", "finished"]


@dataclass(frozen=True, kw_only=True)
class Step:
    kind: Kind
    instruction: str
    choices: dict[str, str]
    """The answers that may be given, among ok, redo, skip and done, and a label for each."""
    notice: str
    """A message about the result of the last answer, or ""."""
    failed: bool
    """Whether the last capture or reading failed, or was refused by a check."""
    pages: int
    chip: PageChip | None
    measured: int
    target: int
    errors: tuple[tuple[int, float], ...]
    """Cross-validated mean ΔE00 against the number of chips."""
    enough: bool
    """Whether more chips have stopped helping."""
