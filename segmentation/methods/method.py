"""A method's entry in the catalogue. Its parameters are read from its function's signature."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from math import inf, isfinite
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from imaging import InputError

if TYPE_CHECKING:
    from segmentation.methods.result import Draft

Value = int | float | str

# A number's type carries its lowest and highest values.
Fraction = Annotated[float, 0.0, 1.0]
Contrast = Annotated[float, 0.1, 200.0]
"""A colour difference, where black and white are 100 apart."""
Sigma = Annotated[float, 0.5, 20.0]
"""The width of a Gaussian, in pixels or in histogram bins."""
Weight = Annotated[float, 0.0, 1e6]
Count = Annotated[int, 1, 64]
Pixels = Annotated[int, 1, 256]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type
    default: Value
    low: float = -inf
    high: float = inf
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        return f"a {'whole ' if self.kind is int else ''}number from {self.low:g} to {self.high:g}"

    def parse(self, given: object) -> Value:
        """Check a value, which may be given as text, and return it in the parameter's type."""
        if self.choices:
            if str(given).lower() in self.choices:
                return str(given).lower()
        else:
            try:
                number = float(str(given))
            except ValueError:
                number = inf
            if isfinite(number) and self.low <= number <= self.high and self.kind(number) == number:
                return self.kind(number)
        raise InputError(f"{self.name} must be {self.allowed}, not {given!r}.")


@dataclass(frozen=True)
class Method:
    name: str
    section: str
    """Where Skarbek and Koschan's survey describes it."""
    authors: str
    module: str
    trained: bool = False
    """Whether it is supervised, and so uses seeds or a training image."""
    dichromatic: bool = False
    """Whether it also gives the image without highlights."""
    min_area: float = 0.0005
    megapixels: float = 1.0

    @property
    def family(self) -> str:
        return self.module.partition(".")[0]

    @cached_property
    def function(self) -> Callable[..., "Draft"]:
        return getattr(import_module(f"segmentation.methods.{self.module}"), self.name.replace("-", "_"))

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def departure(self) -> str:
        """How it differs from the survey's description, if it does."""
        return " ".join(self.description.partition("Departure:")[2].split())

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Its own parameters, then the two that every method has."""
        own = [
            _parameter(argument)
            for argument in inspect.signature(self.function).parameters.values()
            if argument.kind is argument.KEYWORD_ONLY
        ]
        shared = [
            Parameter("min_area", float, self.min_area, 0.0, 1.0),
            Parameter("megapixels", float, self.megapixels, 0.01, 16.0),
        ]
        return {parameter.name: parameter for parameter in own + shared}

    def require_trained(self) -> None:
        if not self.trained:
            raise InputError(
                f"{self.name} does not use seeds or a training image. "
                "Choose a supervised method, such as colour-watershed or feature-flow."
            )

    def settings(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Check the given parameters, and add the defaults of the others."""
        if unknown := sorted(set(given) - set(self.parameters)):
            raise InputError(
                f"{self.name} has no parameter {unknown[0]!r}. It has {', '.join(self.parameters)}."
            )
        return {
            name: parameter.parse(given[name]) if name in given else parameter.default
            for name, parameter in self.parameters.items()
        }


def _parameter(argument: inspect.Parameter) -> Parameter:
    details = get_args(argument.annotation)
    if get_origin(argument.annotation) is Literal:
        return Parameter(argument.name, str, argument.default, choices=details)
    kind, low, high = details
    return Parameter(argument.name, kind, argument.default, low, high)
