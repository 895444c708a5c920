"""The summary of a study, from samples in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from imaging.tables import write_csv
from leaflab.frames import to_frame
from leaflab.workflows.plots import Plot
from leaflab.workflows.samples import Samples
from leaflab.workflows.samples.averages import group_counts
from leaflab.workflows.summary.figures import MOST_DOTS, MOST_GROUPS_DRAWN, Figures, component_outlines
from leaflab.workflows.summary.groups import (
    GroupMean,
    Replicate,
    Replicates,
    find_replicates,
    lookalike_groups,
    trait_means,
)
from leaflab.workflows.summary.methods import Provenance, methods_paragraph
from leaflab.workflows.summary.shape import COMPONENTS, NOT_ONE_WHOLE_LEAF, shape_space
from leaflab.workflows.summary.traits import MAIN_TRAITS

if TYPE_CHECKING:
    import pandas

_LAB = ("mean_L", "mean_a", "mean_b")


@dataclass(frozen=True, eq=False, repr=False)
class StudySummary:
    """Each trait's mean by group, with plots and a methods paragraph. A notebook shows the main plots.

    Attributes:
        by: The columns that define the groups.
        means: A `GroupMean` for each trait and group. Traits have their names in samples.csv.
        plots: A `Plot` for each trait, and `colour`, `spectra`, `shape_pca`, `shape_outlines` and
            `shape_components` where those were measured.
        methods: A paragraph that states the version, scale, calibration and exclusions.
        notes: Messages about what to check, such as sample IDs that do not match.
        samples: The `Samples` that were summarised.
        folder: Where the files were written, if they were.

    Example:
        >>> result = leaflab.measure(["demo/species/round", "demo/species/lobed"], "results", jobs=1)
        >>> summary = leaflab.summarise(result, by="folder")
        >>> summary.to_frame().columns.tolist()
        ['folder', 'trait', 'n', 'mean', 'sd', 'se', 'ci95_low', 'ci95_high']
        >>> summary.plots["mean_area_mm2"]
        Plot('Leaf area, mm²')
    """

    by: tuple[str, ...]
    means: Sequence[GroupMean]
    plots: Mapping[str, Plot]
    methods: str
    notes: Sequence[str]
    samples: Samples
    replicates: Replicates
    folder: Path | None = None

    def __repr__(self) -> str:
        groups, traits = len(self.replicates.groups), len(self.means) // len(self.replicates.groups)
        return f"StudySummary({traits} traits in {groups} groups by {', '.join(self.by) or 'nothing'})"

    @property
    def header(self) -> list[str]:
        """The columns of summary.csv."""
        figures = GroupMean._fields[1:]
        return [*(f"group_{name}" if name in figures else name for name in self.by), *figures]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of summary.csv."""
        header = self.header
        return (dict(zip(header, (*mean.group, *mean[1:]), strict=True)) for mean in self.means)

    def write(self, destination: Path | TextIO) -> None:
        """Write summary.csv to a path or an open file."""
        write_csv(destination, self.header, (row.values() for row in self.rows()))

    def to_frame(self) -> "pandas.DataFrame":
        """summary.csv as a pandas DataFrame."""
        return to_frame(list(self.rows()))

    def html(self) -> str:
        """The report, as one page that needs no other file."""
        from leaflab.workflows.summary.report import render_report

        return render_report(self)

    def _repr_html_(self) -> str:
        main = [
            plot for name, plot in self.plots.items() if name in MAIN_TRAITS or name.startswith("shape_o")
        ]
        return "".join(
            f'<div style="display: inline-block; background: #fff">{plot.svg()}</div>' for plot in main
        )


def summarise_samples(
    samples: Samples,
    by: Sequence[str] = (),
    *,
    replicate: Replicate = "sample",
    provenance: Provenance | None = None,
) -> StudySummary:
    """Group by these columns of the user's table, or by `sample`, `folder`, `device` or `species`."""
    replicates = find_replicates(samples, by, replicate)
    figures, leaves = Figures(replicates), samples.leaves
    extra: dict[str, Plot | None] = {}
    space, notes = None, list(samples.notes)
    is_partial = leaves.has_flag(NOT_ONE_WHOLE_LEAF)[: leaves.leaf_count] & (
        replicates.replicate_of_leaf >= 0
    )
    partial = int(np.count_nonzero(is_partial))
    if all(name in replicates.traits for name in _LAB):
        lab = np.column_stack([replicates.traits[name] for name in _LAB])
        extra["colour"] = figures.colour(replicates.average_groups(lab))
    if leaves.spectra is not None:
        extra["spectra"] = figures.spectra(
            replicates.average_groups(replicates.average_leaves(leaves.spectra))
        )
    if leaves.fourier is not None and replicates.counts_any(leaves.fourier):
        coefficients = replicates.average_leaves(leaves.fourier, without=is_partial)
        outlines = replicates.average_groups(coefficients)
        extra["shape_outlines"] = figures.mean_outlines(outlines)
        if lacking := list(compress(replicates.group_names, np.isnan(outlines[:, 0]))):
            cause = "Groups with no mean outline, because no whole leaf was measured with all traits"
            notes.append(f"{cause} ({len(lacking)}): {', '.join(lacking)}")
        space = shape_space(replicates, coefficients)
    if space:
        extra |= {"shape_pca": figures.shape_scores(space), "shape_components": component_outlines(space)}
        scores = {f"shape_pc{at + 1}": space.scores[:, at] for at in range(COMPONENTS)}
        replicates = replace(replicates, traits={**replicates.traits, **scores})
    means = {trait: trait_means(replicates, trait) for trait in replicates.traits}
    plots = {
        trait: figures.trait(trait, values, means[trait]) for trait, values in replicates.traits.items()
    } | extra
    return StudySummary(
        by=replicates.by,
        means=[mean for of_groups in means.values() for mean in of_groups],
        plots={name: plot for name, plot in plots.items() if plot},
        methods=methods_paragraph(samples, replicates, provenance or Provenance(), partial),
        notes=[*notes, *_notes(samples, replicates, figures, partial)],
        samples=samples,
        replicates=replicates,
    )


def _notes(samples: Samples, replicates: Replicates, figures: Figures, partial: int) -> Iterator[str]:
    for reason, ids in replicates.left_out.items():
        yield f"Samples with {reason} were left out of the summary ({len(ids)}): {', '.join(ids)}"
    if partial:
        shapes = (
            ", but not in the mean outlines or the PCA"
            if replicates.counts_any(samples.leaves.fourier)
            else ""
        )
        yield (
            f"Some objects ({partial}) are flagged as cut off, touching or perhaps not leaves. They are "
            f"included in the means{shapes}. Check their outlines. To leave them out, exclude their flags."
        )
    if alike := lookalike_groups(replicates):
        yield f"These groups have almost the same name, but were kept separate: {', '.join(alike)}"
    sizes = group_counts(replicates.group_of, len(replicates.groups))
    if single := int(np.count_nonzero(sizes == 1)):
        advice = " If each leaf is from a different plant, make the leaf the replicate."
        has_choice = replicates.kind == "sample" and np.max(samples.columns["leaves"]) > 1
        note = f"{single} of {len(sizes)} groups have only one {replicates.kind}, so they have no interval."
        yield note + advice if has_choice else note
    counted = np.flatnonzero(replicates.replicate_of_leaf >= 0).tolist()
    for column, what in (("colour_source", "source of colour"), ("device", "device")):
        cells = samples.leaves.text[column]
        if len(kinds := sorted({cells[leaf] for leaf in counted} - {""})) > 1:
            yield f"Colours may not be comparable: there is more than one {what} ({', '.join(kinds)})."
    if "mean_area_px" in replicates.traits:
        yield "There is no scale. Compare areas in pixels only between pictures taken in the same way."
    if len(sizes) > MOST_GROUPS_DRAWN:
        yield f"The report shows the first {MOST_GROUPS_DRAWN} groups. The table has all {len(sizes)}."
    if figures.is_thinned:
        yield f"Plots show at most {MOST_DOTS} dots, chosen at random. Means and intervals use them all."
