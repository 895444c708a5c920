"""The replicates of a study, the groups that they fall into, and each group's means."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from imaging import InputError
from imaging.tables.ids import id_key, name_key
from leaflab.workflows.samples import Samples
from leaflab.workflows.samples.averages import group_counts, group_means, group_sums
from leaflab.workflows.samples.matching import natural_order
from leaflab.workflows.samples.totals import shared_text
from leaflab.workflows.summary.traits import MAIN_TRAITS, trait_range

Replicate = Literal["sample", "leaf"]

MOST_GROUPS = 5000


class GroupMean(NamedTuple):
    """One trait in one group: a row of summary.csv. With one replicate there is no spread or interval."""

    group: tuple[str, ...]
    trait: str
    n: int
    mean: float | None
    sd: float | None
    se: float | None
    ci95_low: float | None
    ci95_high: float | None


@dataclass(frozen=True, eq=False)
class Replicates:
    """The independent units of a study: its samples, or its leaves."""

    kind: Replicate
    by: tuple[str, ...]
    groups: list[tuple[str, ...]]
    group_of: NDArray[np.intp]
    """For each replicate, the index of its group, or -1 if it is left out."""
    replicate_of_leaf: NDArray[np.intp]
    """For each leaf, the index of its replicate, or -1 if it is left out."""
    traits: Mapping[str, NDArray[np.float64]]
    left_out: Mapping[str, list[str]]
    """For each reason to leave samples out, their IDs."""

    @property
    def group_names(self) -> list[str]:
        return [", ".join(group) or "all" for group in self.groups]

    @property
    def plural(self) -> str:
        return "samples" if self.kind == "sample" else "leaves"

    def average_leaves(self, values: NDArray, without: NDArray[np.bool_] | bool = False) -> NDArray:
        """The mean over each replicate's leaves, leaving out those marked in `without`."""
        return group_means(np.where(without, -1, self.replicate_of_leaf), len(self.group_of), values)

    def counts_any(self, vectors: NDArray | None) -> bool:
        """Whether any included leaf has a row in `vectors`, such as a spectrum."""
        return vectors is not None and not np.isnan(vectors[self.replicate_of_leaf >= 0, 0]).all()

    def average_groups(self, values: NDArray) -> NDArray:
        """The mean over each group's replicates."""
        return group_means(self.group_of, len(self.groups), values)


def find_replicates(samples: Samples, by: Sequence[str], kind: Replicate) -> Replicates:
    if kind not in get_args(Replicate):
        raise InputError(f"The replicate must be sample or leaf, not '{kind}'.", options=["replicate"])
    columns = dict(_group_column(samples, name) for name in by)
    keys: list[tuple[str, ...]] = (
        list(zip(*columns.values(), strict=True)) if columns else [()] * len(samples)
    )
    reasons = _reasons_to_leave_out(samples, list(columns), keys)
    counted = {key for key, reason in zip(keys, reasons, strict=True) if not reason}
    left_out = defaultdict(list)
    for sample, reason in zip(samples.columns["sample"], reasons, strict=True):
        if reason:
            left_out[reason].append(sample)
    if not counted:
        why = "; ".join(f"{len(ids)} with {reason}" for reason, ids in left_out.items())
        raise InputError(
            f"No sample is left to summarise. Left out: {why}." if why else "There are no samples."
        )
    if len(counted) > MOST_GROUPS:
        raise InputError(
            f"That makes {len(counted):,} groups, and the limit is {MOST_GROUPS:,}. "
            "Group by a column with fewer values.",
            options=["by"],
        )
    groups = sorted(counted, key=lambda key: [*map(_value_order, key), key])
    places = {key: place for place, key in enumerate(groups)}
    group_of = np.array([-1 if reason else places[key] for key, reason in zip(keys, reasons, strict=True)])
    group_of_leaf = np.where(samples.sample_of_leaf < 0, -1, group_of[samples.sample_of_leaf])

    if kind == "leaf":
        traits = {f"mean_{name}": values for name, values in samples.leaves.traits.items()}
        group_of, replicate_of_leaf = group_of_leaf, np.arange(len(group_of_leaf))
    else:
        traits, replicate_of_leaf = _sample_traits(samples), samples.sample_of_leaf
    replicate_of_leaf = np.where(group_of_leaf < 0, -1, replicate_of_leaf)
    traits = _worth_reporting(traits, group_of >= 0)
    return Replicates(kind, tuple(columns), groups, group_of, replicate_of_leaf, traits, left_out)


def trait_means(replicates: Replicates, trait: str) -> list[GroupMean]:
    """Each group's mean with its 95 % Student's t interval.

    The interval is truncated to the values that the trait can take. The true mean cannot lie outside them,
    so the interval still holds it as often.
    """
    from scipy.special import stdtrit

    values, count = replicates.traits[trait], len(replicates.groups)
    groups = np.where(np.isnan(values), -1, replicates.group_of)
    sizes, means = group_counts(groups, count), group_means(groups, count, values)
    freedom = np.where(sizes > 1, sizes - 1, np.nan)
    sd = np.sqrt(group_sums(groups, count, (values - means[groups]) ** 2) / freedom)
    se = sd / np.sqrt(freedom + 1)
    half_width = stdtrit(freedom, 0.975) * se
    interval = np.column_stack([means - half_width, means + half_width])
    lowest, highest = trait_range(trait)
    if not ((values < lowest) | (values > highest)).any():  # a user's own column may have any values
        interval = interval.clip(lowest, highest)
    figures = np.column_stack([means, sd, se, interval])
    cells = np.where(np.isnan(figures), np.array(None), figures).tolist()
    return [
        GroupMean(group, trait, *row)
        for group, *row in zip(replicates.groups, sizes.tolist(), *zip(*cells, strict=True), strict=True)
    ]


def lookalike_groups(replicates: Replicates) -> list[str]:
    """Group values that differ only in letter case or spaces. They may be genotypes, or typing mistakes."""
    values = {
        (name, value) for group in replicates.groups for name, value in zip(replicates.by, group, strict=True)
    }
    keys = {(name, value): (name, id_key(value.rstrip("."))) for name, value in values}
    counts = Counter(keys.values())
    return sorted(value for (_, value), key in keys.items() if counts[key] > 1)


def _group_column(samples: Samples, name: str) -> tuple[str, list[str]]:
    """The name of the column to group by, and its text for each sample. The user's own columns come first."""
    own = ["sample", *samples.user_columns]
    recorded = [column for column in ("species", "folder", "device") if any(samples.leaves.text[column])]
    known = list(dict.fromkeys(own + recorded))
    similar = (column for column in known if name_key(column.removeprefix("user_")) == name_key(name))
    found = name if name in own else next(similar, None)
    if found is None:
        advice = "" if samples.user_columns else " To group by treatment, give your table of samples."
        raise InputError(
            f"There is no column '{name}' to group by. There are: {', '.join(known)}.{advice}",
            options=["by"] if samples.user_columns else ["by", "samples"],
        )
    if found in own or found == "species":
        cells = samples.columns[found if found in own else "identified_species"]
    else:
        cells = shared_text(samples.leaves.text[found], samples.sample_of_row, len(samples))
    return found, ["" if cell is None or cell != cell else " ".join(str(cell).split()) for cell in cells]


def _reasons_to_leave_out(samples: Samples, by: list[str], keys: list[tuple[str, ...]]) -> list[str]:
    """For each sample, why it is left out, or "". Excluding a leaf's flag leaves out only that leaf."""
    of_leaves = {
        flag
        for cell in set(samples.leaves.text["flags"][: samples.leaves.leaf_count])
        for flag in cell.split(";")
    }
    excluding = [flag for flag in samples.exclude if flag not in of_leaves]

    def reason(flags: str, leaves: int, key: tuple[str, ...]) -> str:
        own = flags.split(";")
        if "no_sample_id" in own:
            return "no sample ID"
        if "" in key:
            return f"no {by[key.index('')]}"
        if not leaves:
            return "no measured leaf"
        return next((f"the flag {flag}" for flag in excluding if flag in own), "")

    return list(map(reason, samples.columns["flags"], samples.columns["leaves"], keys))


def _sample_traits(samples: Samples) -> dict[str, NDArray[np.float64]]:
    measured = {name: cells for name, cells in samples.columns.items() if isinstance(cells, np.ndarray)}
    traits = {name: cells.astype(float, copy=False) for name, cells in measured.items() if name != "images"}
    if traits["leaves"].max() > 1:
        traits["leaves"] = np.where(samples.lacks_images, np.nan, traits["leaves"])
    else:  # totals would only repeat the means
        traits = {
            name: cells for name, cells in traits.items() if name != "leaves" and f"mean_{name}" not in traits
        }
    return traits


def _worth_reporting(traits: Mapping[str, NDArray], included: NDArray[np.bool_]) -> dict[str, NDArray]:
    known = {name: values for name, values in traits.items() if not np.isnan(values[included]).all()}
    if "mean_area_mm2" in known:  # then sizes in pixels add nothing
        known = {name: values for name, values in known.items() if not name.endswith("_px")}
    return {name: known[name] for name in (*MAIN_TRAITS, *known) if name in known}


def _value_order(value: str) -> tuple[int, float, str]:
    try:
        return 0, float(value), ""
    except ValueError:
        return 1, 0.0, natural_order(value)
