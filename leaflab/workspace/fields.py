"""The types of value that records and requests share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

RecordId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
FileName = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}(\.[a-z0-9]{1,6})?$")]
LeafKey = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Label = Annotated[str, StringConstraints(max_length=255)]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=255)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Notes = Annotated[str, StringConstraints(max_length=10_000)]
Count = Annotated[int, Field(ge=0, lt=1 << 31)]
Millimetres = Annotated[float, Field(ge=0.1, le=10_000)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
Value = bool | Annotated[int, Field(ge=-(1 << 62), le=1 << 62)] | float | str | None


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Strict(Frozen):
    """What a caller asks for. A misspelt field is refused, since ignoring it would give other figures."""

    model_config = ConfigDict(extra="forbid")
