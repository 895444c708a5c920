"""The types of value that records and requests share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

FILE_NAME_PATTERN = r"^[0-9a-f]{64}(\.[a-z0-9]{1,6})?$"
MAX_LABEL_LENGTH = 255
MAX_NOTES_LENGTH = 10_000

RecordId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
FileName = Annotated[str, StringConstraints(pattern=FILE_NAME_PATTERN)]
LeafKey = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Label = Annotated[str, StringConstraints(max_length=MAX_LABEL_LENGTH)]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_LABEL_LENGTH)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_LABEL_LENGTH)]
Notes = Annotated[str, StringConstraints(max_length=MAX_NOTES_LENGTH)]
Count = Annotated[int, Field(ge=0, lt=1 << 31)]
Millimetres = Annotated[float, Field(ge=0.1, le=10_000)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
Value = bool | Annotated[int, Field(ge=-(1 << 62), le=1 << 62)] | float | str | None


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Strict(Frozen):
    """A request. Unknown fields are refused, because ignoring a misspelt one would change the figures."""

    model_config = ConfigDict(extra="forbid")
