"""CxF3 (ISO 17972), including i1Profiler's .mxf."""

import re
from xml.etree.ElementTree import Element, fromstring

import numpy as np
from numpy.typing import NDArray

from imaging.tables.conditions import by_condition
from imaging.tables.reference_white import D50Colours, StatedColours, in_d50
from imaging.tables.reflectance import as_reflectance
from imaging.tables.samples import Samples, with_colours
from imaging.tables.source import Source
from imaging.viewing import Viewing

_SPECTRUM_PATH = ".//{*}ReflectanceSpectrum"
_LAB_PATH = ".//{*}ColorCIELab"
_MAX_TAGS = 2_000_000


def matches(source: Source) -> bool:
    return re.match(r"\s*<", source.text) is not None and "CxF" in source.text[:4000]


def read(source: Source, viewing: Viewing | None, *, one_condition: bool) -> Samples:
    """With several measurement conditions (M0, M1, M2), keep one or add the condition to each id."""
    if "<!DOCTYPE" in source.text:
        raise source.error("it has a DOCTYPE, which CxF does not allow. Export it again.")
    if source.content.count(b"<") > _MAX_TAGS:
        raise source.error(f"it is over the limit of {_MAX_TAGS:,} XML tags. Split it.")
    with source.parsing("CxF3 file"):
        root = fromstring(source.content)
        specifications = {item.get("Id"): item for item in root.iterfind(".//{*}ColorSpecification")}
        measured = _measured(root, _SPECTRUM_PATH)
        coloured = _measured(root, _LAB_PATH)
        lab = _colours(source, coloured, specifications, viewing)
        if not measured:
            if lab is None:
                raise source.error(
                    "it has no CxF3 spectra, nor Lab colours for one CIE illuminant. Export it with spectra."
                )
            return with_colours(Samples(tuple(_sample_id(item) for item, _ in coloured)), lab)
        if [item for item, _ in coloured] != [item for item, _ in measured]:
            lab = None
        conditions = [_condition(item, spectrum) for item, spectrum in measured]
        ids = [_sample_id(item) for item, _ in measured]
        grid = _wavelengths(measured[0][1], specifications)
        if not all(np.array_equal(_wavelengths(spectrum, specifications), grid) for _, spectrum in measured):
            raise source.error("its spectra have different wavelengths. Export them separately.")
        values = np.array([(spectrum.text or "").split() for _, spectrum in measured], dtype=np.float64)

    spectra = as_reflectance(source.path, ids, grid, values, None)
    samples = with_colours(Samples(spectra.ids, spectra=spectra), lab if spectra.missing_from() else None)
    return by_condition(source.path, samples, conditions, keep_one=one_condition)


def _measured(root: Element, kind: str) -> list[tuple[Element, Element]]:
    return [(item, value) for item in root.iterfind(".//{*}Object") for value in item.iterfind(kind)]


def _colours(
    source: Source,
    measured: list[tuple[Element, Element]],
    specifications: dict[str | None, Element],
    viewing: Viewing | None,
) -> D50Colours | None:
    """Return None if there is no Lab, or if its illuminant is neither given nor one CIE illuminant."""
    stated = {
        (
            specification.findtext(".//{*}Illuminant", "D50"),
            specification.findtext(".//{*}Observer", "2_Degree"),
        )
        for specification in (specifications[colour.get("ColorSpecification")] for _, colour in measured)
    }
    try:
        ((illuminant, observer),) = stated
        viewing = viewing or Viewing.parse(f"{illuminant}/{observer.removesuffix('_Degree')}")
    except ValueError:
        return None
    lab = [[float(colour.findtext("{*}" + axis, "")) for axis in "LAB"] for _, colour in measured]
    return in_d50(StatedColours(source.path, np.asarray_chkfinite(lab), None, {viewing}), viewing)


def _sample_id(item: Element) -> str:
    tags = {tag.get("Name"): tag.get("Value", "") for tag in item.iterfind(".//{*}Tag")}
    # i1Profiler writes -1 for a patch without a number, and names each object after its condition.
    numbered = "" if tags.get("SampleID") == "-1" else tags.get("SampleID")
    name = re.sub(r"^M\d_Measurement", "", item.get("Name", ""))
    return numbered or tags.get("SampleName") or name or item.get("Id", "")


def _condition(item: Element, spectrum: Element) -> str:
    named = re.search(r"M[0-3]", f"{item.get('ObjectType')} {spectrum.get('ColorSpecification')}")
    return named[0] if named else ""


def _wavelengths(spectrum: Element, specifications: dict[str | None, Element]) -> NDArray[np.float64]:
    stated = specifications[spectrum.get("ColorSpecification")].findall(".//{*}WavelengthRange")[0]
    start = float(spectrum.get("StartWL") or stated.attrib["StartWL"])
    return start + float(stated.attrib["Increment"]) * np.arange(len((spectrum.text or "").split()))
