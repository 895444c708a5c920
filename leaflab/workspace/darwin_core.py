"""Exporting leaves as a Darwin Core Archive: an occurrence for each leaf, and its traits as measurements."""

import csv
import io
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

from leaflab.workspace.fields import Strict, Trimmed
from leaflab.workspace.records import SOFTWARE, now
from leaflab.workspace.tables import Selection

_TERMS = "http://rs.tdwg.org/dwc/terms/"
_OCCURRENCE = (
    "occurrenceID",
    "basisOfRecord",
    "occurrenceStatus",
    "eventID",
    "eventDate",
    "fieldNumber",
    "scientificName",
    "identificationVerificationStatus",
    "identificationRemarks",
    "decimalLatitude",
    "decimalLongitude",
    "geodeticDatum",
    "occurrenceRemarks",
    "locality",
    "recordedBy",
    "license",
)
_MEASUREMENT = (
    "occurrenceID",
    "measurementType",
    "measurementValue",
    "measurementUnit",
    "measurementMethod",
    "measurementRemarks",
)
_UNITS = {
    "_mm2": "mm2",
    "_mm": "mm",
    "_px": "pixels",
    "_deg": "degrees",
    "_ug_cm2": "ug/cm2",
    "_percent": "%",
}
_NOT_MEASUREMENTS = {"leaf", "latitude", "longitude", "confidence", "base_x", "base_y", "apex_x", "apex_y"}
_LICENCES = {
    "CC0-1.0": ("Public Domain (CC0 1.0)", "http://creativecommons.org/publicdomain/zero/1.0/legalcode"),
    "CC-BY-4.0": (
        "Creative Commons Attribution (CC-BY) 4.0 License",
        "http://creativecommons.org/licenses/by/4.0/legalcode",
    ),
    "CC-BY-NC-4.0": (
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
        "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
    ),
}

CollectionEvents = Mapping[str, Mapping[str, Any]]
"""When and where each sheet's leaves were collected, by Darwin Core term."""


class Publishing(Strict):
    licence: Literal["CC0-1.0", "CC-BY-4.0", "CC-BY-NC-4.0"] | None = None
    """One of the three that GBIF accepts. It does not index an archive that has none."""
    title: Trimmed = ""
    organisation: Trimmed = ""
    photo_time_and_place: bool = False
    """Export the pictures' own time and GPS position. Use it if they were taken at the time of collection."""


def write_darwin_core(
    path: Path, leaves: Selection, publishing: Publishing, collecting: CollectionEvents
) -> None:
    traits = [name for name in leaves.traits() if name not in _NOT_MEASUREMENTS]
    occurrences = (_occurrence(leaf, publishing, collecting.get(leaf["capture"], {})) for leaf in leaves)
    tables = (
        (
            "core",
            "Occurrence",
            _OCCURRENCE,
            ([each.get(term) for term in _OCCURRENCE] for each in occurrences),
        ),
        ("extension", "MeasurementOrFact", _MEASUREMENT, _measurements(leaves, traits)),
    )
    description = ElementTree.Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata="eml.xml")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for role, row_type, terms, rows in tables:
            name = f"{row_type.lower()}.csv"
            with io.TextIOWrapper(archive.open(name, "w", force_zip64=True), "utf-8", newline="") as file:
                # Formulas are not escaped: programs read this file, and would keep the apostrophe.
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(terms)
                writer.writerows(map(_on_one_line, row) for row in rows)
            description.append(_describe(role, row_type, name, terms))
        ElementTree.indent(description)
        metadata = _metadata(leaves.workspace.station, publishing)
        for name, root in (("meta.xml", description), ("eml.xml", metadata)):
            archive.writestr(name, ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _on_one_line(value: object) -> object:
    """Archive readers take each line for one row, even inside quotes."""
    return " ".join(value.splitlines()) if isinstance(value, str) else value


def _metadata(station: str, publishing: Publishing) -> ElementTree.Element:
    """What EML 2.1.1 requires, in its order, and the licence in the form that GBIF reads."""
    root = ElementTree.Element(
        "eml:eml",
        {"xmlns:eml": "eml://ecoinformatics.org/eml-2.1.1"},
        packageId=uuid.uuid4().urn,
        system="leaflab",
    )
    dataset = ElementTree.SubElement(root, "dataset")

    def add(path: str, text: str) -> ElementTree.Element:
        element = reduce(ElementTree.SubElement, path.split("/"), dataset)
        element.text = "".join(filter(str.isprintable, text))
        return element

    role = "organizationName" if publishing.organisation else "positionName"
    party = publishing.organisation or f"Operator of leaflab station {station}"
    add("title", publishing.title or "Leaves measured with leaflab")
    add(f"creator/{role}", party)
    add("pubDate", now().partition("T")[0])
    add("abstract/para", f"One occurrence for each leaf, with traits from its picture. From {SOFTWARE}.")
    if publishing.licence:
        title, url = _LICENCES[publishing.licence]
        link = ElementTree.SubElement(
            add("intellectualRights/para", "This work is licensed under a "), "ulink"
        )
        link.set("url", url)
        ElementTree.SubElement(link, "citetitle").text = title
    add(f"contact/{role}", party)
    return root


def _describe(role: str, row_type: str, name: str, terms: tuple[str, ...]) -> ElementTree.Element:
    table = ElementTree.Element(
        role,
        rowType=_TERMS + row_type,
        encoding="UTF-8",
        fieldsTerminatedBy=",",
        fieldsEnclosedBy='"',
        linesTerminatedBy=r"\n",
        ignoreHeaderLines="1",
    )
    ElementTree.SubElement(ElementTree.SubElement(table, "files"), "location").text = name
    ElementTree.SubElement(table, "id" if role == "core" else "coreid", index="0")
    for index, term in enumerate(terms):
        if index or role == "core":
            namespace = "http://purl.org/dc/terms/" if term == "license" else _TERMS
            ElementTree.SubElement(table, "field", index=str(index), term=namespace + term)
    return table


def _occurrence(leaf: dict[str, Any], publishing: Publishing, collected: Mapping[str, Any]) -> dict[str, Any]:
    is_confirmed = leaf["species_source"] == "confirmed"
    name = leaf["species"] if leaf["species"] != "unknown" else ""
    confidence = leaf["confidence"]
    guess = (
        f"Suggested by {leaf['software']} with probability {confidence:.2f}"
        if isinstance(confidence, float)
        else None
    )
    of_photo = {"eventDate": "captured_at", "decimalLatitude": "latitude", "decimalLongitude": "longitude"}
    event = {term: leaf.get(column) for term, column in of_photo.items() if publishing.photo_time_and_place}
    event |= collected
    return event | {
        "occurrenceID": uuid.UUID(leaf["leaf_id"]).urn,
        "basisOfRecord": "MaterialSample",
        "occurrenceStatus": "present",
        "eventID": leaf["capture"],
        "fieldNumber": leaf["sample"],
        "scientificName": name,
        "identificationVerificationStatus": name and ("verified" if is_confirmed else "unverified"),
        "identificationRemarks": None if is_confirmed else guess,
        "geodeticDatum": None if event.get("decimalLatitude") is None else "WGS84",
        "occurrenceRemarks": leaf["notes"],
        "license": publishing.licence and _LICENCES[publishing.licence][1],
    }


def _measurements(leaves: Selection, traits: list[str]) -> Iterator[list[Any]]:
    units = {
        name: next((unit for end, unit in _UNITS.items() if name.endswith(end)), None) for name in traits
    }
    for leaf in leaves:
        occurrence = uuid.UUID(leaf["leaf_id"]).urn
        scale, colour = (leaf.get(name) or "none" for name in ("scale_source", "colour_source"))
        method = f"{leaf['software']}; scale: {scale}; colour: {colour}"
        for name in traits:
            if isinstance(leaf.get(name), int | float):
                yield [occurrence, name, leaf[name], units[name], method, leaf.get("flags")]
