"""The schema of a device model file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from imaging import Setting
from simulators.backend import Condition, Quirks

MODEL_FILE_VERSION = 1

_IS_TEXT = {"mode": True, "depth": False, "resolution": False}

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class OptionEntry(_Part):
    default: Setting
    range: tuple[float, float, float] | None = None
    choices: list[Setting] | None = None
    active_when: Condition = {}
    also_sets: tuple[str, ...] = ()
    resets: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_all_text_or_all_numbers(self) -> Self:
        values = [self.default, *(self.choices or ()), *(self.range or ())]
        if len({isinstance(value, str) for value in values}) > 1:
            raise ValueError("an option mixes text and numbers")
        return self


class _Device(_Part):
    model: str
    source: str = ""
    """Where the facts come from."""
    cold_deficit: Annotated[float, Field(ge=-1, le=1)] | None = None
    """How much dimmer the lamp is when it has just been switched on."""
    noise: Share | None = None
    """The standard deviation of one pixel on white, as a fraction of its value."""


class ScannerEntry(_Device):
    backend: Annotated[str, Field(pattern=r"^\w+$")]
    optics: Literal["led", "broadband"] = "broadband"
    glass_mm: tuple[Positive, Positive]
    unevenness: Share | None = None
    options: dict[str, OptionEntry]
    quirks: Quirks = Quirks()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        quirks = self.quirks
        named: list[Any] = [
            "resolution",
            quirks.shading_minutes_option,
            *(gamma.value for gamma in quirks.gamma),
        ]
        named += quirks.colour_matrix.values if quirks.colour_matrix else ()
        named += [name for option in self.options.values() for name in option.also_sets + option.resets]
        if missing := [name for name in named if isinstance(name, str) and name not in self.options]:
            raise ValueError(f"the scanner has no option '{missing[0]}'")
        if any(
            isinstance(self.options[name].default, str) != is_text
            for name, is_text in _IS_TEXT.items()
            if name in self.options
        ):
            raise ValueError("the mode must be text, and the depth and resolution numbers")
        if quirks.width_step_px < 1 or any(
            not isinstance(gamma.value, str) and gamma.value <= 0 for gamma in quirks.gamma
        ):
            raise ValueError("a gamma and the width's step must be positive")
        if quirks.colour_matrix and len(quirks.colour_matrix.values) != 9:
            raise ValueError("a colour matrix has nine values")
        return self


class SpectrometerEntry(_Device):
    wavelengths_nm: tuple[Positive, Positive]
    has_dark_pixels: bool = True
    offset: Share = 0.02
    nonlinearity: Annotated[tuple[float, ...], Field(max_length=8)] = ()
    """The detector's gain, as a polynomial in the fraction of full scale. Empty if the device stores none."""


class CameraEntry(_Device):
    unevenness: Share | None = None
    gamma: Positive | None = None


class ModelFile(_Part):
    leaflab_device_model: int
    """The version of this layout."""
    scanner: ScannerEntry | None = None
    spectrometer: SpectrometerEntry | None = None
    camera: CameraEntry | None = None
    report: tuple[str, ...] = ()
    """What `leaflab devices --check` found."""
