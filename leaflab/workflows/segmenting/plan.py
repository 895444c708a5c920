"""Which methods to compare, and at which settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from imaging import InputError
from segmentation import METHODS, Method, find_method

MOST_VARIANTS = 2000


@dataclass(frozen=True)
class Variant:
    method: str
    params: tuple[tuple[str, int | float | str], ...] = ()

    @property
    def setting(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.params)


def plan_variants(
    methods: Sequence[str] = (), sweeps: Mapping[str, Sequence[object]] | None = None
) -> list[Variant]:
    """Each named method, or each of a named family, with every combination of the parameter values to try."""
    sweeps = sweeps or {}
    chosen = list(dict.fromkeys(method for name in methods or ["all"] for method in _named(name)))
    known = sorted({name for method in chosen for name in method.parameters})
    for name in sweeps:
        if name not in known:
            raise InputError(f"None of these methods has a parameter {name!r}. They have {', '.join(known)}.")
    variants: list[Variant] = []
    for method in chosen:
        axes = [
            dict.fromkeys((name, method.parameters[name].parse(value)) for value in values)
            for name, values in sweeps.items()
            if name in method.parameters
        ]
        if len(variants) + prod(map(len, axes)) > MOST_VARIANTS:
            raise InputError(f"That makes more than {MOST_VARIANTS} settings. Try fewer values or methods.")
        variants += [Variant(method.name, params) for params in product(*axes)]
    return variants


def _named(name: str) -> list[Method]:
    return [method for method in METHODS.values() if name in ("all", method.family)] or [find_method(name)]
