"""A methods paragraph for a paper: what measured the leaves, and what was left out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from leaflab.version import VERSION
from leaflab.workflows.measure.sources import COLOUR_SOURCES, LESION_SOURCES, SCALE_SOURCES
from leaflab.workflows.samples import Samples
from leaflab.workflows.summary.groups import Replicates


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Facts about how the leaves were measured that are not in their rows."""

    versions: Sequence[str] = ()
    """The versions of leaflab that measured them."""
    calibrations: Sequence[str] = ()
    """A short description of each calibration that was used."""
    libraries: Sequence[str] = ()
    resolutions: Sequence[float] = ()
    """In dpi, stated or read from the files."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """The settings that differ from the defaults."""
    deleted_leaves: int = 0
    """Rows that the user removed before summarising."""


def methods_paragraph(
    samples: Samples, replicates: Replicates, provenance: Provenance, partial_leaves: int
) -> str:
    counted = np.flatnonzero(replicates.replicate_of_leaf >= 0).tolist()

    def tally(column: str) -> Counter[str]:
        cells = samples.leaves.text[column]
        return Counter(cells[leaf] for leaf in counted)

    sample_count = len(np.unique(samples.sample_of_leaf[counted]))
    measured_by = (
        f"leaflab {_listed(provenance.versions)}" if provenance.versions else "leaflab (version not recorded)"
    )
    sentences = [
        f"{_count(len(counted), 'leaf', 'leaves')} from {_count(sample_count, 'sample')} "
        f"{'was' if len(counted) == 1 else 'were'} measured "
        f"in {_count(len(tally('image')), 'image')} with {measured_by}"
        + ("." if list(provenance.versions) == [VERSION] else f", and summarised with leaflab {VERSION}."),
        *_scale(tally("scale_source"), provenance),
        *_colour(tally("colour_source"), provenance),
    ]
    if provenance.libraries:
        sentences.append(f"Species were identified with the library {_listed(provenance.libraries)}.")
    if provenance.settings:
        sentences.append(
            f"Settings: {'; '.join(f'{name} = {value}' for name, value in provenance.settings.items())}."
        )
    if "sla_mm2_mg" in replicates.traits:
        sentences.append(
            f"Specific leaf area (SLA) is a sample's one-sided leaf area, petioles {samples.petiole}d, "
            "divided by its dry mass; leaf mass per area is its inverse."
        )
    if "ldmc_mg_g" in replicates.traits:
        sentences.append("Leaf dry matter content is dry mass divided by fresh mass.")
    if "mean_lesion_percent" in replicates.traits:
        sources = tally("lesion_source")
        del sources[""]
        sentences.append(
            "Disease severity is lesion area as a percentage of blade area. Lesions were identified by "
            f"{_sources(sources, LESION_SOURCES)}."
        )
    if (fourier := samples.leaves.fourier) is not None and replicates.counts_any(fourier):
        harmonics = fourier.shape[1] // 4
        sentences.append(
            f"Blade shape is described by {harmonics} elliptic Fourier harmonics, aligned by base and apex "
            "and scaled to unit length. Principal components were calculated from the covariance matrix of "
            "the coefficients."
        )
        if partial_leaves:
            sentences.append(
                f"The shape analysis excluded {_count(partial_leaves, 'outline')} flagged as not one whole "
                "leaf."
            )
    groups = f" for each {_listed(replicates.by)}" if replicates.by else ""
    unit = (
        "Leaves were averaged within each sample, and the sample"
        if replicates.kind == "sample"
        else "The leaf"
    )
    sentences.append(
        f"{unit} was the replicate. Means{groups} are given with 95 % confidence intervals (Student's t), "
        "truncated to the possible range of each trait."
    )
    return " ".join([*sentences, *_exclusions(samples, replicates, provenance), *_kept_flags(tally("flags"))])


def _scale(sources: Counter[str], provenance: Provenance) -> Iterable[str]:
    unscaled = sources.pop("", 0)
    if sources:
        dpi = _listed([f"{dpi:g}" for dpi in sorted(provenance.resolutions)])
        resolutions = f", at {dpi} dpi" if dpi else ""
        yield f"The scale came from {_sources(sources, SCALE_SOURCES)}{resolutions}."
    if unscaled:
        yield f"There was no scale, and so no size in millimetres, for {_count(unscaled, 'leaf', 'leaves')}."


def _colour(sources: Counter[str], provenance: Provenance) -> Iterable[str]:
    del sources[""], sources["none"]
    if sources:
        yield f"Colour (CIELAB, D50) came from {_sources(sources, COLOUR_SOURCES)}."
    if provenance.calibrations:
        yield f"The calibration was {_listed(provenance.calibrations)}."


def _exclusions(samples: Samples, replicates: Replicates, provenance: Provenance) -> Iterable[str]:
    leaves = samples.leaves
    parts = [f"{_count(len(ids), 'sample')} with {reason}" for reason, ids in replicates.left_out.items()]
    if excluded := int(np.count_nonzero(samples.sample_of_leaf < 0)):
        parts.append(f"{_count(excluded, 'leaf', 'leaves')} flagged {' or '.join(samples.exclude)}")
    if provenance.deleted_leaves:
        parts.append(f"{_count(provenance.deleted_leaves, 'leaf', 'leaves')} removed by hand")
    if failed := int(np.count_nonzero(leaves.has_flag(["image_failed"]))):
        parts.append(f"{_count(failed, 'image')} that could not be measured")
    yield f"Excluded: {'; '.join(parts)}." if parts else "No sample or leaf was excluded."
    if "sla_mm2_mg" in replicates.traits:
        lacking = np.count_nonzero(np.isnan(replicates.traits["sla_mm2_mg"][replicates.group_of >= 0]))
        if lacking:
            yield f"{_count(int(lacking), 'sample')} had no SLA, as the mass or some area was missing."


def _kept_flags(cells: Counter[str]) -> Iterable[str]:
    flags: Counter[str] = Counter()
    for cell, count in cells.items():
        flags.update(dict.fromkeys(filter(None, cell.split(";")), count))
    del flags["no_scale"]
    if flags:
        counts = ", ".join(f"{flag} ({count})" for flag, count in flags.most_common())
        yield f"Flagged leaves were kept: {counts}."


def _sources(counts: Counter[str], words: Mapping[str, str]) -> str:
    def source(name: str, count: int) -> str:
        share = f" ({_count(count, 'leaf', 'leaves')})" if len(counts) > 1 else ""
        return words.get(name, name.replace("_", " ")) + share

    return _listed([source(*entry) for entry in counts.most_common()])


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
